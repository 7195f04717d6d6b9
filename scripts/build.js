// What tsc doesn't make: the prebuilt workflow bundle, the JSON Schema of goal.json, and the report's assets.
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { execa } from 'execa';
import { chmodSync, copyFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { goalSchema } from '../dist/core/goal/goal.js';

const inDist = (path) => fileURLToPath(new URL(`../dist/${path}`, import.meta.url));

// The page's scripts are a project of their own, so that the rest of the source can't use the DOM's types.
const browser = fileURLToPath(new URL('../src/report/browser', import.meta.url));
const pageScripts = execa('tsc', ['--project', browser], { preferLocal: true, stdio: 'inherit' });

const { code } = await bundleWorkflowCode({
  workflowsPath: inDist('workflows/index.js'),
  logger: new DefaultLogger('WARN'),
  // These hold no state, and each workflow would otherwise set them up for itself.
  preloadModules: ['jstat', 'simple-statistics', 'zod'],
});
// The source map is most of the bundle, and every worker would parse it at its start. The SDK wants one, so it gets an empty one.
const emptyMap = btoa(
  JSON.stringify({ version: 3, file: 'workflow-bundle.js', sources: [], names: [], mappings: '' }),
);
// Atomically, as a worker may be starting from this checkout.
writeFileAtomic.sync(
  inDist('workflow-bundle.js'),
  code.slice(0, code.lastIndexOf('base64,')) + `base64,${emptyMap}`,
);

const schema = z.toJSONSchema(goalSchema, {
  io: 'input',
  target: 'draft-7',
  // The loop only warns of an unknown key, but an editor should underline it.
  override: ({ jsonSchema }) => jsonSchema.type === 'object' && (jsonSchema.additionalProperties = false),
});
writeFileSync(
  inDist('goal.schema.json'),
  `${JSON.stringify({ title: 'autoloop goal', ...schema }, null, 2)}\n`,
);

await pageScripts;
copyFileSync(`${browser}/style.css`, inDist('report/browser/style.css'));

chmodSync(inDist('cli/main.js'), 0o755);
