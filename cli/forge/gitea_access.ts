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

/**
 * Those who can be assigned are those who can push, and in an organisation also the members of teams that only read.
 * Where it cannot be told which somebody is, they cannot push.
 */
async function inferCanPush(api: Api, repository: string, login: string): Promise<boolean> {
  const assignees = await api.get<{ login: string }[]>(`${repository}/assignees`);
  if (!assignees.some((user) => user.login === login)) return false;
  const teams = await unlessHidden(
    api.get<Team[]>(`${repository}/teams`)
      .catch((error) => /not owned by an organization/.test(error.message) ? [] : Promise.reject(error)),
  );
  if (!teams) return false;
  const user = encodeURIComponent(login);
  // Undefined for a team whose members are hidden, as they are from all who are not in it.
  const isIn = ({ id }: Team): Promise<boolean | undefined> =>
    unlessHidden(unlessNotFound(api.get(`teams/${id}/members/${user}`)).then(Boolean));
  const memberships = await Promise.all(
    teams.map(async (team) => ({ writes: writesCode(team), has: await isIn(team) })),
  );
  if (memberships.some(({ writes, has }) => writes && has)) return true;
  if (memberships.every(({ writes, has }) => writes || has === false)) return true;
  const standing = api.get<{ is_owner: boolean }>(`users/${user}/orgs/${repository.split("/")[1]}/permissions`);
  return (await unlessHidden(standing))?.is_owner ?? false;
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
