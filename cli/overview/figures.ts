// The figures of an overview that are costly to work out: diff sizes, conflicts and tokens.
import { loggedConversations } from "../memory/conversations.ts";
import type { Context } from "../platform/context.ts";
import { modifiedAt, unlessMissing } from "../platform/files.ts";
import { gitFolderOf, headMovedAt } from "../platform/git/repository.ts";
import type { ScratchFolder } from "../platform/scratch_folder.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import type { AgentInfo } from "../terminal/registry/agents.ts";
import { tokensIn } from "../usage/spending.ts";
import { filesChanged, snapshotIdOf, totalsOf } from "../worktrees/changes.ts";
import { type Collision, findCollisions, snapshotAll, type Work } from "../worktrees/conflicts.ts";
import { isMerged } from "../worktrees/merged.ts";
import { isPresent, scratchForSnapshots } from "../worktrees/snapshot.ts";

/** After rechecking a worktree that showed no change, wait this many times as long as the check took. */
const BACKOFF_FACTOR = 200;

export interface DiffSize {
  files: number;
  added: number;
  deleted: number;
  /** As `diff` gives it. It changes with the work even where the counts do not. */
  snapshot: string;
}

interface Measured {
  fingerprint: string;
  at: number;
  work: Work;
  size: DiffSize;
  isMerged: boolean;
}

/** Caches the figures, and recomputes one when its agent has printed something or a branch has moved. */
export class Figures {
  collisions: Collision[] = [];
  readonly #context: Context;
  readonly #onChange: () => void;
  readonly #measured = new Map<string, Measured>();
  readonly #tokens = new Map<string, { fingerprint: string; total: number | null }>();
  #scratch: ScratchFolder | undefined;
  #collisionsFingerprint = "";
  #nextRecheckAt = 0;

  constructor(context: Context, onChange: () => void) {
    this.#context = context;
    this.#onChange = onChange;
  }

  sizeOf({ worktree }: AgentInfo): DiffSize | null {
    return this.#measured.get(worktree?.id ?? "")?.size ?? null;
  }

  isMerged({ worktree }: AgentInfo): boolean {
    return this.#measured.get(worktree?.id ?? "")?.isMerged ?? false;
  }

  tokensOf({ record }: AgentInfo): number | null {
    return this.#tokens.get(record.id)?.total ?? null;
  }

  async refresh(entries: readonly AgentInfo[]): Promise<void> {
    await this.#measure(entries);
    await this.#count(entries);
  }

  #baseFingerprint({ repository, base }: Worktree): string {
    return ["packed-refs", "reftable", `refs/heads/${base}`].map((name) => modifiedAt(`${repository}/${name}`)).join();
  }

  /** It holds one snapshot of each worktree, for as long as this process lives. */
  async #scratchFolder(): Promise<ScratchFolder> {
    if (this.#scratch) return this.#scratch;
    const scratch = await scratchForSnapshots(this.#context);
    addEventListener("unload", () => unlessMissing(() => Deno.removeSync(scratch.path, { recursive: true })));
    return this.#scratch = scratch;
  }

  #forget(id: string): void {
    this.#measured.get(id)?.work.snapshot.objects?.[Symbol.dispose]();
    this.#measured.delete(id);
    this.#onChange();
  }

  async #measure(entries: readonly AgentInfo[]): Promise<void> {
    const context = this.#context;
    const groups = Map.groupBy(entries.filter(({ worktree }) => worktree), ({ worktree }) => worktree?.id);
    const bases = new Map<string, string>();
    const fingerprinted = [...groups.values()].flatMap((worktreeAgents) => {
      const worktree = worktreeAgents[0]?.worktree as Worktree;
      const outputs = worktreeAgents.map(({ record, status }) => `${record.marks?.writtenAt} ${status}`);
      const own = [modifiedAt(worktree.path), headMovedAt(gitFolderOf(worktree.path)), worktree.merged_at];
      const base = bases.getOrInsertComputed(
        `${worktree.repository}\0${worktree.base}`,
        () => this.#baseFingerprint(worktree),
      );
      return own[0] ? { worktree, fingerprint: [outputs, own, base].join() } : [];
    });
    for (const id of this.#measured.keys()) {
      if (!fingerprinted.some(({ worktree }) => worktree.id === id)) this.#forget(id);
    }
    if (fingerprinted.length === 0) return void (this.collisions = []);
    const scratch = await this.#scratchFolder();

    const measuredOf = ({ worktree }: typeof fingerprinted[number]): Measured | undefined =>
      this.#measured.get(worktree.id);
    const stale = fingerprinted.filter((one) =>
      measuredOf(one)?.fingerprint !== one.fingerprint && isPresent(one.worktree)
    );
    // Edits in a person's editor change no fingerprint, so the worktrees are also rechecked in turn.
    const isRoutine = stale.length === 0 && Date.now() >= this.#nextRecheckAt;
    const due = isRoutine
      ? fingerprinted.toSorted((a, b) => (measuredOf(a)?.at ?? 0) - (measuredOf(b)?.at ?? 0)).slice(0, 1)
      : stale;
    const startedAt = Date.now();
    for (const work of (await snapshotAll(context, due.map(({ worktree }) => worktree), scratch)).works) {
      const { snapshot, history: { fork } } = work;
      const { id } = snapshot.worktree;
      const [before, fingerprint = ""] = [
        this.#measured.get(id),
        due.find(({ worktree }) => worktree.id === id)?.fingerprint,
      ];
      const snapshotId = snapshotIdOf(snapshot, fork);
      const files = before?.size.snapshot === snapshotId ? undefined : await filesChanged(snapshot, fork);
      const size = files ? { files: files.length, ...totalsOf(files), snapshot: snapshotId } : before?.size as DiffSize;
      const measured = { fingerprint, at: Date.now(), work, size, isMerged: await isMerged(work) };
      this.#forget(id);
      this.#measured.set(id, measured);
    }
    if (isRoutine) this.#nextRecheckAt = Date.now() + (Date.now() - startedAt) * BACKOFF_FACTOR;

    const changed = fingerprinted.flatMap((one) => measuredOf(one)?.size.files ? measuredOf(one)?.work ?? [] : []);
    const fingerprint = changed.map(({ snapshot, history }) => `${snapshot.commit} ${history.target}`).join();
    if (fingerprint === this.#collisionsFingerprint) return;
    this.#collisionsFingerprint = fingerprint;
    this.collisions = await findCollisions(context, changed, scratch);
    this.#onChange();
  }

  /** Counting reads a whole transcript, so it is done only when an agent's status changes. */
  async #count(entries: readonly AgentInfo[]): Promise<void> {
    const fingerprintOf = ({ status, since, record }: AgentInfo): string => `${status} ${since} ${record.spoken_in}`;
    const stale = entries.filter((entry) => this.#tokens.get(entry.record.id)?.fingerprint !== fingerprintOf(entry));
    if (stale.length === 0) return;
    const all = loggedConversations(this.#context.store);
    for (const entry of stale) {
      const own = all.filter(({ agentId }) => entry.ids.includes(agentId));
      const total = own.length > 0 ? await tokensIn(this.#context, own) : null;
      this.#tokens.set(entry.record.id, { fingerprint: fingerprintOf(entry), total });
      this.#onChange();
    }
  }
}
