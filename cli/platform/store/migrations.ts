/** Step N takes the database from version N to N + 1. Append only: a released step never changes. */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE grids (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    project TEXT NOT NULL,
    socket TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    server TEXT NOT NULL DEFAULT '',
    arrangement TEXT,
    recorded_at INTEGER NOT NULL DEFAULT 0
  );

  -- Grids that are gone or were cleared, as they last stood.
  CREATE TABLE past_grids (
    id TEXT PRIMARY KEY,
    grid_id TEXT NOT NULL REFERENCES grids,
    cause TEXT NOT NULL,
    ended_at INTEGER NOT NULL,
    saved TEXT NOT NULL,
    restored_at INTEGER
  );

  -- What every pane that one launch made has in common. It holds no secrets.
  CREATE TABLE programs (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    command TEXT NOT NULL,
    cwd TEXT NOT NULL,
    settings TEXT NOT NULL,
    traits TEXT NOT NULL
  );

  CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    grid_id TEXT NOT NULL REFERENCES grids,
    program_id INTEGER NOT NULL REFERENCES programs,
    created_at INTEGER NOT NULL,
    conversation TEXT,
    guest TEXT,
    marks TEXT,
    report TEXT,
    spoken_in TEXT,
    moved_to TEXT,
    in_doubt INTEGER NOT NULL DEFAULT 0,
    alerted TEXT,
    depth INTEGER NOT NULL DEFAULT 0,
    label TEXT NOT NULL,
    -- The row itself stays, since its conversations can still be searched.
    removed_at INTEGER
  );

  -- The linked worktrees that we made. An agent is in one if its folder is.
  CREATE TABLE worktrees (
    id TEXT PRIMARY KEY,
    repository TEXT NOT NULL,
    checkout TEXT NOT NULL,
    path TEXT NOT NULL UNIQUE,
    branch TEXT,
    base TEXT,
    base_commit TEXT NOT NULL,
    port INTEGER NOT NULL UNIQUE,
    given TEXT,
    squashed TEXT,
    squashed_as TEXT
  );

  -- The latest races, each with its result as JSON.
  CREATE TABLE races (
    id INTEGER PRIMARY KEY,
    result TEXT NOT NULL
  );

  -- The commands of a repository's .agentgrid.json that the user has allowed, by their digests.
  CREATE TABLE trusted (
    repository TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (repository, digest)
  );

  -- The conflicts that a worktree's agents have been told of. The other side is a worktree's id, or empty for the base.
  CREATE TABLE conflict_notices (
    worktree TEXT NOT NULL REFERENCES worktrees ON DELETE CASCADE,
    other TEXT NOT NULL,
    file TEXT NOT NULL,
    PRIMARY KEY (worktree, other, file)
  );

  -- Every conversation in which an agent of ours has had a turn, and where its transcript is to be found.
  CREATE TABLE conversations (
    id TEXT NOT NULL,
    agent_id TEXT NOT NULL REFERENCES agents,
    adapter TEXT NOT NULL,
    label TEXT NOT NULL,
    cwd TEXT NOT NULL,
    settings TEXT NOT NULL,
    seen_at INTEGER NOT NULL,
    repository TEXT,
    PRIMARY KEY (agent_id, id)
  );

  -- The state is the fold of the events, kept so that no call has to read them all.
  CREATE TABLE discussions (
    id TEXT PRIMARY KEY COLLATE NOCASE,
    state TEXT NOT NULL,
    project TEXT NOT NULL,
    -- The tmux server of its grid, if it has one.
    socket TEXT
  );

  CREATE TABLE discussion_events (
    discussion TEXT NOT NULL REFERENCES discussions ON DELETE CASCADE,
    position INTEGER NOT NULL,
    -- How many messages there are, with this event.
    messages INTEGER NOT NULL,
    request TEXT,
    event TEXT NOT NULL,
    PRIMARY KEY (discussion, position)
  );
  CREATE UNIQUE INDEX discussion_requests ON discussion_events (discussion, request) WHERE request IS NOT NULL;

  -- How far each participant has been told of the events, and by which MCP server.
  CREATE TABLE discussion_readers (
    discussion TEXT NOT NULL REFERENCES discussions ON DELETE CASCADE,
    participant TEXT NOT NULL,
    position INTEGER NOT NULL DEFAULT 0,
    pid INTEGER,
    PRIMARY KEY (discussion, participant)
  );

  -- An agent's id is null for the person, and for a sender with no pane.
  CREATE TABLE mail (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    sender TEXT NOT NULL,
    from_id TEXT,
    from_label TEXT NOT NULL,
    to_id TEXT,
    to_label TEXT NOT NULL,
    text TEXT NOT NULL,
    category TEXT,
    hops INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    read_at INTEGER,
    prompt_id TEXT
  );
  CREATE INDEX mail_by_recipient ON mail (to_id);

  -- Epics, stories and tasks. An id is E, S or T, and a number that its project never uses again.
  CREATE TABLE board_items (
    project TEXT NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    number INTEGER NOT NULL,
    parent TEXT,
    title TEXT NOT NULL,
    description TEXT,
    state TEXT NOT NULL DEFAULT 'todo',
    priority INTEGER NOT NULL,
    assignee TEXT COLLATE NOCASE,
    -- The agent that has claimed it, if that has a pane.
    holder TEXT,
    -- How many of its dependencies are not done.
    waits INTEGER NOT NULL DEFAULT 0,
    result TEXT,
    reason TEXT,
    -- What it was imported from.
    source TEXT,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (project, id),
    UNIQUE (project, source)
  );
  CREATE INDEX ready_tasks ON board_items (project, assignee, priority, number)
    WHERE kind = 'task' AND state = 'todo' AND waits = 0;
  CREATE INDEX held_tasks ON board_items (project, holder) WHERE holder IS NOT NULL;

  CREATE TABLE board_counters (
    project TEXT NOT NULL,
    kind TEXT NOT NULL,
    last INTEGER NOT NULL,
    PRIMARY KEY (project, kind)
  );

  CREATE TABLE task_links (
    project TEXT NOT NULL,
    task TEXT NOT NULL,
    needs TEXT NOT NULL,
    PRIMARY KEY (project, task, needs),
    FOREIGN KEY (project, task) REFERENCES board_items ON DELETE CASCADE
  );
  CREATE INDEX task_links_by_need ON task_links (project, needs);

  CREATE TABLE task_notes (
    project TEXT NOT NULL,
    task TEXT NOT NULL,
    author TEXT NOT NULL,
    text TEXT NOT NULL,
    at INTEGER NOT NULL,
    FOREIGN KEY (project, task) REFERENCES board_items ON DELETE CASCADE
  );
  CREATE INDEX task_notes_by_task ON task_notes (project, task);

  -- How far the dispatcher has come with a task. Another dispatcher carries on from here.
  CREATE TABLE task_runs (
    project TEXT NOT NULL,
    task TEXT NOT NULL,
    worktree TEXT,
    round INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    prompt TEXT,
    -- The agent that had already ended when this round began.
    spent TEXT,
    PRIMARY KEY (project, task),
    FOREIGN KEY (project, task) REFERENCES board_items ON DELETE CASCADE
  );

  CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    request_id TEXT UNIQUE,
    created_at INTEGER NOT NULL,
    may_queue INTEGER NOT NULL,
    text TEXT NOT NULL
  );
  CREATE INDEX messages_by_age ON messages (created_at);

  -- One message on its way to one agent. The rowid gives the order of a queue.
  CREATE TABLE prompts (
    id TEXT NOT NULL UNIQUE,
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    agent_id TEXT NOT NULL,
    pane TEXT NOT NULL,
    label TEXT NOT NULL,
    state TEXT NOT NULL,
    hold TEXT,
    reason TEXT,
    pasted_at INTEGER,
    step_at INTEGER NOT NULL,
    enters INTEGER NOT NULL DEFAULT 0,
    conversation TEXT,
    turn_at INTEGER,
    status TEXT,
    reply TEXT,
    after TEXT
  );
  CREATE INDEX prompts_by_message ON prompts (message_id);
  CREATE INDEX prompts_open ON prompts (state) WHERE status IS NULL;
  `,
  `
  ALTER TABLE messages ADD COLUMN sender TEXT NOT NULL DEFAULT 'agentgrid';
  ALTER TABLE messages ADD COLUMN from_label TEXT;
  `,
  `
  ALTER TABLE worktrees ADD COLUMN checks TEXT;
  ALTER TABLE worktrees ADD COLUMN sandboxed INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE worktrees ADD COLUMN purpose TEXT;
  ALTER TABLE worktrees ADD COLUMN prepared_at INTEGER;
  ALTER TABLE worktrees ADD COLUMN merged_at INTEGER;

  -- Before this step, the only record of the check that blocked a task was the first line of its reason.
  -- A check that starts with a brace is the project's list of commands, which holds anyway.
  UPDATE worktrees SET checks = json_array(substr(rest, 1, instr(rest, char(10)) - 1))
  FROM (
    SELECT worktree, substr(reason, instr(reason, '): ') + 3) || char(10) AS rest
    FROM task_runs JOIN board_items ON board_items.project = task_runs.project AND board_items.id = task
    WHERE reason LIKE 'The check fails with it merged (exit code %'
  ) WHERE worktree = worktrees.id AND rest NOT LIKE '{ %';
  `,
  `
  ALTER TABLE agents ADD COLUMN progress TEXT;
  ALTER TABLE agents ADD COLUMN mode TEXT;
  `,
  "ALTER TABLE agents RENAME COLUMN guest TO manual",
  `
  ALTER TABLE board_items ADD COLUMN is_research INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX waiting_tasks ON board_items (project) WHERE state = 'todo' AND waits > 0;
  CREATE INDEX present_agents ON agents (id) WHERE removed_at IS NULL;

  CREATE TABLE dispatches (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    settings TEXT NOT NULL,
    state TEXT NOT NULL,
    -- Why it is stopping, or has stopped.
    stopped TEXT,
    error TEXT,
    -- 1 once its base has passed the check, or need not.
    is_cleared INTEGER NOT NULL DEFAULT 0,
    started_at INTEGER NOT NULL,
    ended_at INTEGER,
    -- Its own clock, which stands still while the machine sleeps or no process works for it.
    awake_ms INTEGER NOT NULL DEFAULT 0
  );

  CREATE TABLE dispatch_events (
    id INTEGER PRIMARY KEY,
    dispatch TEXT NOT NULL,
    at INTEGER NOT NULL,
    event TEXT NOT NULL
  );
  CREATE INDEX events_by_dispatch ON dispatch_events (dispatch);

  -- The merge queue. dispatch/queue/entries.ts describes the columns.
  CREATE TABLE queue_entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    dispatch TEXT NOT NULL,
    key TEXT NOT NULL,
    task TEXT NOT NULL,
    title TEXT NOT NULL,
    worktree TEXT,
    reverts TEXT,
    lands INTEGER NOT NULL,
    state TEXT NOT NULL,
    alone INTEGER NOT NULL,
    since INTEGER NOT NULL,
    tried_at INTEGER NOT NULL DEFAULT 0,
    message TEXT,
    screened TEXT,
    built TEXT,
    hold TEXT,
    result TEXT,
    judged_at INTEGER,
    UNIQUE (dispatch, key)
  );
  CREATE INDEX open_queue_entries ON queue_entries (dispatch) WHERE state != 'closed';
  CREATE INDEX queue_entries_by_task ON queue_entries (dispatch, task);
  CREATE INDEX queue_entries_by_time ON queue_entries (dispatch, judged_at);

  -- Each run of a check. The digest is of the tree and of what was run on it.
  CREATE TABLE queue_checks (
    id INTEGER PRIMARY KEY,
    dispatch TEXT NOT NULL,
    digest TEXT NOT NULL,
    passed INTEGER NOT NULL,
    duration_ms INTEGER NOT NULL,
    run TEXT NOT NULL
  );
  CREATE INDEX queue_checks_by_tree ON queue_checks (dispatch, digest);
  CREATE INDEX queue_checks_by_result ON queue_checks (dispatch, passed);

  -- The dispatches whose base has been at a tree that passed.
  CREATE TABLE queue_passed_bases (dispatch TEXT PRIMARY KEY);

  -- What keeps a login, or one agent, from taking work.
  CREATE TABLE dispatch_health (
    dispatch TEXT NOT NULL,
    name TEXT NOT NULL,
    health TEXT NOT NULL,
    PRIMARY KEY (dispatch, name)
  );

  -- What a conversation has used during one dispatch.
  CREATE TABLE dispatch_spending (
    dispatch TEXT NOT NULL,
    conversation TEXT NOT NULL,
    adapter TEXT NOT NULL,
    place TEXT NOT NULL,
    task TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    cost_usd REAL,
    is_partial INTEGER NOT NULL,
    is_estimate INTEGER NOT NULL,
    PRIMARY KEY (conversation, dispatch)
  );
  CREATE INDEX spending_by_dispatch ON dispatch_spending (dispatch);

  -- One worktree's try at a task. It outlasts its task, whose agent may still have to be stopped.
  CREATE TABLE task_attempts (
    id INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    task TEXT NOT NULL,
    dispatch TEXT,
    phase TEXT NOT NULL,
    -- Also the id of its session.
    worktree TEXT,
    merged_as TEXT,
    -- 1 once its task has been put back.
    is_dropped INTEGER NOT NULL DEFAULT 0,
    progress TEXT NOT NULL,
    -- What its agent is told next, beside the task itself.
    feedback TEXT,
    reply TEXT
  );
  CREATE INDEX begun_tasks ON board_items (project, number) WHERE state IN ('doing', 'review', 'blocked');
  CREATE INDEX programs_by_predecessor ON programs (traits ->> 'follows');
  CREATE INDEX attempts_by_task ON task_attempts (project, task);
  CREATE INDEX attempts_by_worktree ON task_attempts (worktree);
  CREATE INDEX open_attempts ON task_attempts (project) WHERE phase != 'closed';

  ALTER TABLE prompts ADD COLUMN fault TEXT;

  INSERT INTO task_attempts (project, task, phase, worktree, progress, feedback)
  SELECT task_runs.project, task, iif(state = 'doing' AND holder IS NULL, 'working', 'closed'), worktree,
    json_object('agent', coalesce(assignee, ''), 'round', round, 'since', 0, 'failures', failures, 'spent', spent),
    -- The task itself is added to each prompt anew.
    nullif(substr(prompt, 1, instr(prompt || '[agentgrid] Your task is ', '[agentgrid] Your task is ') - 1), '')
  FROM task_runs JOIN board_items ON board_items.project = task_runs.project AND board_items.id = task ORDER BY number;
  DROP TABLE task_runs;
  `,
  `
  -- platform/pull_records.ts describes the columns.
  CREATE TABLE pull_requests (
    id INTEGER PRIMARY KEY,
    repository TEXT NOT NULL,
    remote TEXT NOT NULL,
    branch TEXT NOT NULL,
    base TEXT NOT NULL,
    worktree TEXT,
    task TEXT,
    dispatch TEXT,
    pushed TEXT,
    pushing TEXT,
    theirs TEXT,
    work TEXT,
    number INTEGER,
    url TEXT,
    title TEXT,
    closes INTEGER,
    state TEXT NOT NULL DEFAULT 'pushed',
    is_draft INTEGER NOT NULL DEFAULT 0,
    has_conflicts INTEGER NOT NULL DEFAULT 0,
    head TEXT,
    ci TEXT NOT NULL DEFAULT 'none',
    merged_as TEXT,
    checked_at INTEGER,
    asked_at INTEGER NOT NULL DEFAULT 0,
    error TEXT
  );
  CREATE INDEX pulls_by_branch ON pull_requests (repository, branch);
  CREATE INDEX pulls_by_task ON pull_requests (repository, task);
  CREATE INDEX pulls_by_worktree ON pull_requests (worktree);

  -- What each project's last import of issues asked for.
  CREATE TABLE issue_imports (project TEXT PRIMARY KEY, label TEXT, any_author INTEGER NOT NULL);
  -- The issues that have been tasks, so that one whose task is removed does not come back.
  CREATE TABLE taken_issues (project TEXT, scope TEXT, number INTEGER, PRIMARY KEY (project, scope, number));

  -- The files beside the plan that a task came from, as JSON.
  ALTER TABLE board_items ADD COLUMN spec TEXT;

  -- What a run is for, and how far its planner has come. dispatch/goal/goals.ts describes the JSON.
  CREATE TABLE dispatch_goals (
    dispatch TEXT PRIMARY KEY REFERENCES dispatches ON DELETE CASCADE,
    goal TEXT NOT NULL
  );

  -- How the runs on one base stand with their remote. dispatch/pulls/state.ts describes the state.
  CREATE TABLE dispatch_remotes (
    project TEXT NOT NULL,
    base TEXT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (project, base)
  );
  `,
  `
  -- How each worktree's work was last judged. worktrees/last_verification.ts describes the columns.
  CREATE TABLE last_verifications (
    worktree TEXT PRIMARY KEY REFERENCES worktrees ON DELETE CASCADE,
    snapshot TEXT NOT NULL,
    base TEXT NOT NULL,
    problem TEXT NOT NULL,
    check_result TEXT NOT NULL,
    at INTEGER NOT NULL,
    sent_at INTEGER
  );

  CREATE TABLE review_comments (
    worktree TEXT NOT NULL REFERENCES worktrees ON DELETE CASCADE,
    id TEXT NOT NULL,
    path TEXT NOT NULL,
    line INTEGER NOT NULL,
    is_removed INTEGER NOT NULL,
    code TEXT NOT NULL,
    text TEXT NOT NULL,
    sent_at INTEGER,
    PRIMARY KEY (worktree, id)
  );

  -- A mark holds for one version of a file's change.
  CREATE TABLE viewed_files (
    worktree TEXT NOT NULL REFERENCES worktrees ON DELETE CASCADE,
    path TEXT NOT NULL,
    version TEXT NOT NULL,
    PRIMARY KEY (worktree, path)
  );
  `,
];
