// What tsc doesn't make: the prebuilt workflow bundle, and the JSON Schema of goal.json.
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { chmodSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { goalSchema } from '../dist/core/goal.js';

const inDist = (path) => fileURLToPath(new URL(`../dist/${path}`, import.meta.url));

const { code } = await bundleWorkflowCode({
  workflowsPath: inDist('workflows/index.js'),
  logger: new DefaultLogger('WARN'),
});
writeFileSync(inDist('workflow-bundle.js'), code);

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
chmodSync(inDist('cli/main.js'), 0o755);
