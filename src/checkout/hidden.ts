import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { copyPath, removePath } from '../system/copy.js';
import type { Checkout } from './checkout.js';
import type { CheckoutPool } from './pool.js';

/** Saves the hidden files, once: tracked ones as the base commit has them, the others as the user does. */
export function hiddenFolder(pool: CheckoutPool): Promise<string> {
  const { records, repository, provisions } = pool.spec;
  return pool.folder(join(records, 'hidden'), async (draft) => {
    for (const path of provisions.hidden) {
      const source = join(repository?.root ?? '', path);
      if (repository && !path.startsWith('/') && existsSync(source))
        await copyPath(source, join(draft, path), { follow: true });
    }
    await pool.store.export(await pool.trackedHidden(), draft);
  });
}

/** Puts the hidden paths in the checkout for as long as `work` takes. */
export async function withHiddenPaths<T>(checkout: Checkout, work: () => Promise<T>): Promise<T> {
  const { pool, dir } = checkout;
  const saved = await pool.trackedHidden();
  const tracked = await pool.trackedHidden(checkout.commit ?? checkout.evaluated ?? pool.spec.base);
  const paths = [
    ...pool.spec.provisions.hidden.filter((path) => !path.startsWith('/')),
    ...[...new Set([...saved, ...tracked])].map(({ path }) => path),
  ];
  if (paths.length === 0) return work();
  const remove = async () => {
    for (const path of paths) if (checkout.holds(path)) await removePath(join(dir, path));
  };
  // What the candidate's code left there must not pass for hidden data.
  await remove();
  try {
    await copyPath(`${await hiddenFolder(pool)}/.`, dir).catch((error: unknown) => {
      // With a link in place of a folder on the way, the command goes without its data, and fails.
      if (paths.every((path) => checkout.holds(path))) throw error;
    });
    if (tracked !== saved) {
      for (const { path } of saved) if (checkout.holds(path)) await removePath(join(dir, path));
      await pool.store.export(tracked, dir);
    }
    return await work();
  } finally {
    await remove();
  }
}
