// Writes the types of `show --json` and `diff --json` into src/data/generated/, from their schemas.
import {compileFromFile} from "json-schema-to-typescript";
import {mkdirSync, writeFileSync} from "node:fs";
import {fileURLToPath} from "node:url";

process.chdir(fileURLToPath(new URL(".", import.meta.url)));
mkdirSync("src/data/generated", {recursive: true});
for (const name of ["profile", "diff"]) {
  const options = {additionalProperties: false, ignoreMinAndMaxItems: true};
  const types = await compileFromFile(`../schema/${name}.schema.json`, options);
  writeFileSync(`src/data/generated/${name}.d.ts`, types);
}
