// Drives the merge queue by itself, on a real repository, so that a test decides what is in each batch.
import { eventsOf } from "../../cli/dispatch/events.ts";
import {
  checkBase,
  enqueue,
  nextInQueue,
  performQueueStep,
  readQueue,
  resultOf,
} from "../../cli/dispatch/queue/queue.ts";
import { createContext } from "../../cli/platform/context.ts";
import { readText } from "../../cli/platform/files.ts";
import { changeWorktree } from "../../cli/platform/worktree_records.ts";
import { makeWorktree } from "../../cli/worktrees/make.ts";
import { originOf } from "../../cli/worktrees/origin.ts";
import { rulesFor } from "../../cli/worktrees/rules.ts";
import { makeRepository, put } from "./repository.ts";
import { World } from "./world.ts";

export class QueueWorld extends World {
  #tasks = 0;

  /** The check notes each tree that it is run on, and fails for a file named `bad*`, or as `check` says. */
  static async open({ check = "true", files = {}, squash, ...input } = {}) {
    const world = new QueueWorld();
    await makeRepository(world, files);
    const caller = { env: world.env, cwd: world.project, signal: new AbortController().signal, progress() {} };
    world.context = createContext(caller);
    const home = await originOf(world.context, world.project);
    const noted =
      `root=${world.root}; git rev-parse HEAD^{tree} >>$root/checks; ! ls bad* 2>/dev/null && { ${check}\n}`;
    world.rules = await rulesFor(world.context, home, { check: noted, ...input });
    world.dispatch = { id: "d1", home, base: "main", squash };
    await checkBase(world.context, { home, commit: home.base_commit, rules: world.rules, dispatch: "d1" });
    return world;
  }

  get checks() {
    return readText(`${this.root}/checks`).trim().split("\n");
  }

  get loggedChecks() {
    return eventsOf(this.context.store, "d1").filter(({ kind }) => kind === "check");
  }

  /** A task with a worktree that holds these files. It is not in the queue yet. */
  async task(files = {}) {
    const draft = await makeWorktree(this.context, await originOf(this.context, this.project), { project: undefined });
    draft.keep();
    await draft[Symbol.asyncDispose]();
    const { worktree } = draft;
    put(worktree.path, files);
    const id = `T${++this.#tasks}`;
    changeWorktree(this.context.store, worktree, { purpose: `${id}: Title of ${id}` });
    return { id, title: `Title of ${id}`, path: worktree.path, worktree, turns: 0 };
  }

  submit(task, more = {}) {
    const { id, title, worktree } = task;
    task.key = `${id} ${++task.turns}`;
    enqueue(this.context.store, {
      dispatch: "d1",
      key: task.key,
      task: id,
      title,
      worktree: worktree.id,
      lands: true,
      ...more,
    });
    return task;
  }

  resultOf({ key }) {
    return resultOf(this.context.store, "d1", key);
  }

  /** Performs the steps that are due at `now`, and says whether there were any. Batches wait for all screening. */
  async step({ now = Date.now(), working = 0 } = {}) {
    const steps = nextInQueue(readQueue(this.context.store, "d1"), { now, working, isWaitedFor: false });
    const screenings = steps.filter(({ action }) => action === "screen");
    const due = screenings.length > 0 ? screenings : steps;
    await Promise.all(due.map((step) => performQueueStep(this.context, this.dispatch, this.rules, step)));
    return due.length > 0;
  }

  async drain() {
    while (await this.step());
  }

  /** Submits tasks, and gives their results once nothing is due. */
  async judge(...tasks) {
    for (const task of tasks) this.submit(task);
    await this.drain();
    return tasks.map((task) => this.resultOf(task));
  }

  async [Symbol.asyncDispose]() {
    this.context[Symbol.dispose]();
    await super[Symbol.asyncDispose]();
  }
}
