export const KINDS = ["notes", "conversations"] as const;
export type Kind = typeof KINDS[number];

/** A part of a note under one heading, or one message. */
export interface Section {
  /** For a message, its role. */
  heading: string;
  line: number;
  /** The line on which `text` starts. */
  textLine: number;
  text: string;
}

/** Something to search, as it is now: a file or a conversation. */
export interface Source {
  kind: Kind;
  /** Unique among the sources of a project. */
  key: string;
  /** The same for a file's copies in several work trees. */
  name: string;
  path: string;
  /** Changes whenever the content does. `read` empties it if the next search has to read again. */
  stamp: string;
  /** Of two copies, the nearer is shown. */
  distance: number;
  speaker?: { agent: string; agent_id: string; label: string; conversation: string; resume: string };
  /** When it last changed, for one that has no file to itself. */
  updatedAt?(): number | undefined;
  /** Why `read` could give none of its text. */
  problem?: string;
  /** Credentials are masked in it. */
  read(): Promise<Section[]>;
}
