// The built-in presets. They have the format of a user's, so `preset show NAME --json` gives one to start from.
import { DEFAULT_ADAPTER, MIXED_AGENTS } from "../agents/registry.ts";

type Pane = { name: string; agent: string; focus: string; depends_on?: string[] };

function team(
  focuses: Readonly<Record<string, string>>,
  dependencies: Readonly<Record<string, string[]>> = {},
): Pane[] {
  return Object.entries(focuses).map(([name, focus]) => (
    { name, agent: DEFAULT_ADAPTER.name, focus, ...(dependencies[name] && { depends_on: dependencies[name] }) }
  ));
}

const LOOK_FIRST = "Change no files yet.";

export const BUILT_IN: Readonly<Record<string, object>> = {
  "dev-sprint": {
    description: "One agent each for the front end, back end, tests and docs",
    panes: team({
      Frontend: "the user interface",
      Backend: "the server and its data",
      Tests: "tests of what the others build",
      Docs: "the documentation",
    }),
  },
  "mixed-agents": {
    description: "Agents of three vendors side by side, and a shell",
    panes: [...MIXED_AGENTS, { name: "Shell", agent: "" }],
  },
  "research-swarm": {
    description: "A lead, seven sources searched at once, and one merged report",
    panes: team({
      Lead: "splitting the question into parts, and saying what would settle each",
      Code: "what this repository shows",
      Docs: "official documentation",
      Repositories: "comparable open-source projects",
      Issues: "bug trackers and release notes",
      Papers: "published research",
      Articles: "articles and talks by practitioners",
      Forums: "what users ask and complain of",
      Report: "merging the findings into one report that names its sources and its disagreements",
    }, { Report: ["Lead", "Code", "Docs", "Repositories", "Issues", "Papers", "Articles", "Forums"] }),
  },
  "research-sprint": {
    description: "Frame a question, search the web and the repository, and write it up",
    panes: team(
      { Lead: "framing the question", Web: "outside sources", Repository: "this code", "Write-up": "the report" },
      { Web: ["Lead"], Repository: ["Lead"], "Write-up": ["Web", "Repository"] },
    ),
    missions: {
      Lead: "Turn the goal into at most five questions that evidence can answer. If no goal is given, take the " +
        `biggest open technical question that you find in this project. ${LOOK_FIRST}`,
      Web: `Answer the questions below from sources outside this project. Give a link for each claim. ${LOOK_FIRST}`,
      Repository: `Answer the questions below from this repository. Give a path and line for each claim. ${LOOK_FIRST}`,
      "Write-up": "Merge the findings below into a one-page report, and reply with it. Put the recommendation " +
        "first, and say where the sources disagree.",
    },
  },
  "design-sprint": {
    description: "Requirements, design, build and user test, one after another",
    panes: team(
      {
        Requirements: "what users need",
        Design: "how it looks and behaves",
        Build: "a prototype",
        "User test": "trying it",
      },
      { Design: ["Requirements"], Build: ["Design"], "User test": ["Requirements", "Build"] },
    ),
    missions: {
      Requirements: "Say who the feature is for, and list what they must be able to do, each as a check that passes " +
        `or fails. If no goal is given, take the roughest part of this project's interface. ${LOOK_FIRST}`,
      Design: "Design the screens for the requirements below: layout, wording, and the empty, loading and error " +
        `states. ${LOOK_FIRST}`,
      Build: "Build the smallest working prototype of the design below, in new files. Reply with how to run it.",
      "User test": "Run the prototype as a first-time user would, and go through each requirement. Report what " +
        "passed, what failed, and where you hesitated.",
    },
  },
  "sparc-pipeline": {
    description: "Five phases from specification to completion; give it a goal with --prompt",
    panes: team({
      Lead: "naming the risks and open questions, without changing files",
      Specification: "what must be true when the work is done, as checks",
      Pseudocode: "the logic in outline, edge cases included",
      Architecture: "the modules, their interfaces, and where they go in this project",
      Refinement: "writing the code and its tests",
      Completion: "checking the work against the specification, and updating the docs",
    }, {
      Pseudocode: ["Specification"],
      Architecture: ["Specification", "Pseudocode"],
      Refinement: ["Pseudocode", "Architecture"],
      Completion: ["Specification", "Refinement"],
    }),
  },
  "anti-drift-squad": {
    description: "A coordinator fixes the scope, and each step is checked against it",
    panes: team({
      Coordinator: "writing down what is in scope and what is not",
      Research: "how the code works today",
      Architecture: "a plan in two halves that share no file, for Coder A and Coder B",
      "Coder A": "your half of the plan, and nothing else",
      "Coder B": "your half of the plan, and nothing else",
      Test: "tests of the new behaviour",
      Review: "finding faults, and changes that are out of scope",
      QA: "using the result as a user would",
    }, {
      Architecture: ["Coordinator", "Research"],
      "Coder A": ["Architecture"],
      "Coder B": ["Architecture"],
      Test: ["Coder A", "Coder B"],
      Review: ["Coordinator", "Test"],
      QA: ["Coordinator", "Review"],
    }),
  },
  "full-company": {
    description: "Eight specialists size up the project, and a lead sets the order of work",
    panes: team({
      Lead: "priorities",
      Architect: "structure",
      Frontend: "the user interface",
      Backend: "the server and its data",
      Operations: "build and release",
      Security: "what could be abused",
      Designer: "ease of use",
      Writer: "the words",
      QA: "what breaks",
    }, { Lead: ["Architect", "Frontend", "Backend", "Operations", "Security", "Designer", "Writer", "QA"] }),
    missions: {
      Lead: `Turn the reports below into one ordered list of work, with an owner for each item. ${LOOK_FIRST}`,
      Architect: `Map this project's structure, and name the three changes that would simplify it most. ${LOOK_FIRST}`,
      Frontend: `Read the user interface's code, and name the three things most worth doing there. ${LOOK_FIRST}`,
      Backend: `Read the server and storage code, and name the three things most worth doing there. ${LOOK_FIRST}`,
      Operations: `Follow a change from commit to release, and name the three weakest steps. ${LOOK_FIRST}`,
      Security: `Trace untrusted input and secrets through the code, and name the three worst risks. ${LOOK_FIRST}`,
      Designer: `Walk through a newcomer's first ten minutes, and name the three worst snags. ${LOOK_FIRST}`,
      Writer: `Check the docs against the code, and name the three most misleading passages. ${LOOK_FIRST}`,
      QA: `Run the tests, and name the three most important behaviours that none of them covers. ${LOOK_FIRST}`,
    },
  },
  "earning-factory": {
    description: "Six angles on how a project could earn money, with a lead, figures and a sceptic",
    panes: team({
      Lead: "choosing what to try first",
      Market: "who would pay, and what they use now",
      Product: "the smallest thing worth paying for",
      Pricing: "plans and prices",
      Content: "drafts of pages and articles",
      Sales: "drafts of outreach, none of them sent",
      Partners: "who could resell or bundle it",
      Dashboard: "the few figures that show whether it works",
      QA: "checking the claims and the sums",
    }, {
      QA: ["Market", "Product", "Pricing", "Content", "Sales", "Partners", "Dashboard"],
      Lead: ["Market", "Product", "Pricing", "QA"],
    }),
  },
};
