// Decides which project a stored folder belongs to. All work trees of a repository are one project.
import { statOf } from "./files.ts";
import { mainWorkTreeOf, projectOf, repositoryOf } from "./git/repository.ts";

/** The folder to store for `folder`'s project. The main work tree outlasts the others. */
export function homeOf(folder: string): string {
  const repository = repositoryOf(folder);
  return (repository && mainWorkTreeOf(repository)) ?? projectOf(folder);
}

function keyOf(folder: string): string | undefined {
  try {
    // A deleted folder has no project, since the repository above it may be a different one.
    return statOf(folder) && (repositoryOf(folder) ?? Deno.realPathSync(folder));
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied) return undefined;
    throw error;
  }
}

export function isSameProject(stored: string, folder: string): boolean {
  if (stored === folder) return true;
  const key = keyOf(stored);
  return key !== undefined && key === keyOf(folder);
}
