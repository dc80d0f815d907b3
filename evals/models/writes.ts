/** The answer with which each agent edits a file. */
export const WRITES = {
  claude: (file_path) => ({
    tool: "Write",
    input: { file_path, content: "made\n" },
  }),
  cline: (path) => ({ tool: "editor", input: { path, new_text: "made\n" } }),
  codex: (path) => ({
    shell: `apply_patch <<'E'\n*** Begin Patch\n*** Add File: ${path}\n+made\n*** End Patch\nE`,
  }),
  copilot: (path) => ({ tool: "create", input: { path, file_text: "made\n" } }),
  gemini: (file_path) => ({
    tool: "write_file",
    input: { file_path, content: "made\n" },
  }),
  opencode: (filePath) => ({
    tool: "write",
    input: { filePath, content: "made\n" },
  }),
  qwen: (file_path) => ({ tool: "write_file", input: { file_path, content: "made\n" } }),
  pi: (path) => ({ tool: "write", input: { path, content: "made\n" } }),
};

/** And the one with which it reads a file. */
export const READS = {
  claude: (file_path) => ({ tool: "Read", input: { file_path } }),
  codex: (path) => ({ shell: `cat ${path}` }),
  gemini: (file_path) => ({ tool: "read_file", input: { file_path } }),
  opencode: (filePath) => ({ tool: "read", input: { filePath } }),
};
