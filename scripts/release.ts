// The release workflow's steps:
//   stamp ADDRESS TAG   checks the tag, and writes the address of the releases into install.sh
//   assemble FOLDER     adds all else that is published to a folder that has the four gzipped binaries
import { VERSION } from "../cli/platform/version.ts";
import { ADDRESS_LINE, assetName, sha256 } from "../cli/setup/update/releases.ts";
import manifest from "../package.json" with { type: "json" };

const INSTALLER = new URL("../install.sh", import.meta.url);
const SYSTEMS = { darwin: "macos", linux: "linux" };
const PROCESSORS = { aarch64: "arm", x86_64: "intel" };

function stamp(address: string, tag: string): void {
  if (tag !== `v${VERSION}`) throw new Error(`The tag is ${tag}, but package.json has version ${VERSION}`);
  // It goes between quotes in a shell script and in Ruby.
  if (!/^https?:\/\/[\w.:/~-]*\w$/.test(address)) throw new Error(`Not a plain web address: ${address}`);
  Deno.writeTextFileSync(INSTALLER, Deno.readTextFileSync(INSTALLER).replace(ADDRESS_LINE, `RELEASE_URL='${address}'`));
}

function formula(address: string, sums: ReadonlyMap<string, string>): string {
  const downloads = Object.entries(SYSTEMS).map(([os, system]) => {
    const blocks = Object.entries(PROCESSORS).map(([arch, processor]) => `
    on_${processor} do
      url "${address}/download/v${VERSION}/${assetName({ os, arch })}"
      sha256 "${sums.get(assetName({ os, arch }))}"
    end`);
    return `  on_${system} do${blocks.join("")}\n  end`;
  });
  return `class Agentgrid < Formula
  desc "${manifest.description}"
  homepage "${address.replace(/\/releases$/, "")}"
  version "${VERSION}"
  license "${manifest.license}"

  depends_on "tmux"

${downloads.join("\n\n")}

  def install
    bin.install Dir["agentgrid-*"].first => "agentgrid"
    (bin/"agentgrid-mcp").write <<~SH
      #!/bin/sh
      exec "#{opt_bin}/agentgrid" mcp-serve "$@"
    SH
    chmod 0755, [bin/"agentgrid", bin/"agentgrid-mcp"]
  end

  test do
    assert_equal "agentgrid #{version}", shell_output("#{bin}/agentgrid --version").strip
  end
end
`;
}

async function assemble(folder: string): Promise<void> {
  const address = ADDRESS_LINE.exec(Deno.readTextFileSync(INSTALLER))?.[1];
  if (!address) throw new Error("install.sh has no address: run the stamp step first");
  Deno.copyFileSync(INSTALLER, `${folder}/install.sh`);
  const assets = Object.keys(SYSTEMS).flatMap((os) => Object.keys(PROCESSORS).map((arch) => assetName({ os, arch })));
  const sums = new Map<string, string>();
  for (const name of [...assets, "install.sh"]) {
    sums.set(name, await sha256(new Blob([Deno.readFileSync(`${folder}/${name}`)])));
  }
  Deno.writeTextFileSync(`${folder}/SHA256SUMS`, [...sums].map(([name, sum]) => `${sum}  ${name}\n`).join(""));
  Deno.writeTextFileSync(`${folder}/VERSION`, `${VERSION}\n`);
  Deno.writeTextFileSync(`${folder}/agentgrid.rb`, formula(address, sums));
}

const [step, first, second] = Deno.args;
if (step === "stamp" && first && second) stamp(first, second);
else if (step === "assemble" && first) await assemble(first);
else throw new Error("Usage: release.ts stamp ADDRESS TAG | assemble FOLDER");
