// Who can push to a repository of a Gitea, which tells that plainly only to the repository's admins.
import { type Api, unlessHidden, unlessNotFound } from "./api.ts";
import { ForgeError } from "./forge.ts";

interface Team {
  id: number;
  permission: string;
  units_map?: Record<string, string> | null;
}

const WRITES = /^(write|admin|owner)$/;

function writesCode({ permission, units_map }: Team): boolean {
  return /^(admin|owner)$/.test(permission) || WRITES.test(units_map?.["repo.code"] ?? "");
}

/** Those who can be assigned are those who can push, and in an organisation also the members of its other teams. */
async function inferCanPush(api: Api, repository: string, login: string): Promise<boolean> {
  const assignees = await api.get<{ login: string }[]>(`${repository}/assignees`);
  if (!assignees.some((user) => user.login === login)) return false;
  const teams = await unlessHidden(
    api.get<Team[]>(`${repository}/teams`)
      .catch((error) => /not owned by an organization/.test(error.message) ? [] : Promise.reject(error)),
  );
  if (!teams) return false;
  const isIn = async ({ id }: Team): Promise<boolean> =>
    await unlessNotFound(api.get(`teams/${id}/members/${encodeURIComponent(login)}`)) !== undefined;
  const own = await unlessHidden(Promise.all(teams.map(async (team) => await isIn(team) ? [team] : [])));
  return own !== undefined && (own.flat().length === 0 || own.flat().some(writesCode));
}

export async function canPushTo(api: Api, repository: string, login: string): Promise<boolean> {
  if (login === "") return false;
  try {
    const path = `${repository}/collaborators/${encodeURIComponent(login)}/permission`;
    return WRITES.test((await unlessNotFound(api.get<{ permission: string }>(path)))?.permission ?? "");
  } catch (error) {
    if (!(error instanceof ForgeError) || error.fault !== "refused") throw error;
    return await inferCanPush(api, repository, login);
  }
}
