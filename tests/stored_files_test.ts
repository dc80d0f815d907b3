// What a state folder holds only after certain work, so that those in fixtures/state do not have it.
import assert from "node:assert/strict";
import { chatOf } from "../cli/agents/gemini/chats.ts";
import { safeguard } from "../cli/agents/gemini/safeguard.ts";
import { StateFolder } from "../cli/platform/state_folder.ts";
import { startHub, writeFiles } from "./support/network.ts";
import { filesIn } from "./support/stored_state.ts";
import { Terminal } from "./support/terminal.ts";
import { REPOSITORY, World } from "./support/world.ts";

const FIXTURES = `${REPOSITORY}/tests/fixtures/files`;

for (const { name } of Deno.readDirSync(FIXTURES)) {
  const unpack = (world, hubUrl = "") => {
    for (const file of filesIn(`${FIXTURES}/${name}`)) {
      const text = Deno.readTextFileSync(`${FIXTURES}/${name}/${file}`);
      writeFiles(world.state, { [file]: text.replaceAll("{{HOME}}", world.home).replaceAll("{{URL}}", hubUrl) });
    }
  };

  Deno.test(`stored files ${name}: a skill that an earlier version wrote is brought up to date`, async () => {
    await using world = new World();
    const skill = ".cursor/skills/agentgrid/SKILL.md";
    const skillAfterInit = async () => {
      await world.json(["init", "--clients", "cursor"]);
      return Deno.readTextFileSync(`${world.home}/${skill}`);
    };
    writeFiles(world.home, { [skill]: "An earlier skill" });
    assert.equal(await skillAfterInit(), "An earlier skill");
    unpack(world);
    assert.match(await skillAfterInit(), /^---\nname: agentgrid\n/);
  });

  Deno.test(`stored files ${name}: chat recalls its lines`, async () => {
    await using world = new World();
    await world.json(["1x1", "cat"]);
    unpack(world);
    await using terminal = await Terminal.open(world);
    await terminal.enter("agentgrid chat");
    await terminal.untilScreen(/chat>/);
    await terminal.type("\x1b[A");
    await terminal.untilScreen(/chat> @all café/);
  });

  Deno.test(`stored files ${name}: the hub that was joined is reached`, async () => {
    await using host = new World();
    await using world = new World();
    await using hub = await startHub(host);
    const { invitation } = await host.json(["hub", "invite", "--person"]);
    await world.json(["net", "join", hub.url, invitation, "--name", "guest"]);
    unpack(world, hub.url);
    assert.deepEqual((await world.json(["net", "list"])).tasks, []);
  });

  Deno.test(`stored files ${name}: a kept conversation of Gemini's is put back`, async () => {
    await using world = new World();
    unpack(world);
    writeFiles(world.home, { ".gemini/projects.json": JSON.stringify({ projects: { [world.project]: "shop" } }) });
    const place = { cwd: world.project, settings: { HOME: world.home } };
    const kept = new StateFolder(world.env, world.project).keptFolder("gemini");
    const [{ name: id }] = Deno.readDirSync(kept);
    assert.equal(safeguard.recover(place, id, kept), id);
    assert.match(Deno.readTextFileSync(chatOf(place, id)), /needle/);
  });
}
