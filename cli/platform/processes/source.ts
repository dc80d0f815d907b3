export interface ProcessInfo {
  pid: number;
  /** Its program's name, perhaps cut short. */
  name: string;
  isStopped: boolean;
  /** It is computing, or waits only for a processor or a disk. */
  isRunnable: boolean;
  parent: number;
  group: number;
  /** The process group that has the terminal. */
  foregroundGroup: number;
}

/** What a system can tell of its processes. Each answer is empty for one that has ended or is not ours to read. */
export interface ProcessSource {
  all(): ProcessInfo[];
  info(pid: number): ProcessInfo | undefined;
  argv(pid: number): string[];
  startedAt(pid: number): number | undefined;
  environment(pid: number): Record<string, string> | undefined;
  folder(pid: number): string | undefined;
  openFiles(pid: number): string[];
}
