import { lstatSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { exportSubmodule } from '../git/repository.js';
import { copyPath, removePath } from '../system/copy.js';
import { isWithin, readJson, writeText } from '../system/files.js';
import { compareManifest, contentStamp, FOLDER, stampOf, takeManifest, type Manifest } from './manifest.js';
import { relocate } from './relocate.js';
import type { CheckoutPool } from './pool.js';

const MOST_FILES_MENDED = 200;

/** Gives a new checkout its copies, links and submodules, and returns their paths. */
export async function provide(pool: CheckoutPool, dir: string): Promise<string[]> {
  const { repository, provisions } = pool.spec;
  if (!repository) return [];
  await copyPath(`${await copies(pool)}/.`, dir);
  for (const path of provisions.copy) await relocate(join(dir, path), repository.root, dir);
  for (const path of provisions.link) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    symlinkSync(join(repository.root, path), join(dir, path));
  }
  return [...provisions.copy, ...provisions.link, ...provisions.submodules.map(({ path }) => path)];
}

/** What a checkout holds besides its commit: the topmost such paths, and a stamp for all that is in them. */
export class Provided {
  private constructor(
    private readonly dir: string,
    readonly roots: string[],
    private readonly manifest: Manifest,
  ) {}

  static async record(dir: string, meta: string, roots: string[]): Promise<Provided> {
    const manifest = await takeManifest(dir, roots);
    writeText(join(meta, 'provided.json'), JSON.stringify({ roots, manifest: [...manifest] }));
    return new Provided(dir, roots, manifest);
  }

  static load(dir: string, meta: string): Provided | null {
    const saved = readJson<{ roots: string[]; manifest: [string, string][] }>(join(meta, 'provided.json'));
    return saved && new Provided(dir, saved.roots, new Map(saved.manifest));
  }

  async changedWithin(roots: string[]): Promise<string[]> {
    const { missing } = await compareManifest(this.dir, roots, this.manifest);
    return missing.filter((path) => roots.some((root) => isWithin(path, root)));
  }

  /** Puts it back as it was recorded. False if only a new set-up can. */
  async restore(pool: CheckoutPool): Promise<boolean> {
    const { dir, roots, manifest } = this;
    const { added, missing } = await compareManifest(dir, roots, manifest);
    if (missing.length > MOST_FILES_MENDED) return false;
    for (const path of added) await removePath(join(dir, path));
    for (const path of missing) {
      const [source, target] = [join(await copies(pool), path), join(dir, path)];
      const original = lstatSync(source, { throwIfNoEntry: false });
      if (manifest.get(path) === FOLDER) mkdirSync(target, { recursive: true });
      else if (original && manifest.get(path)?.startsWith(contentStamp(original)))
        await copyPath(source, target);
      else return false;
      manifest.set(path, stampOf(lstatSync(target)));
    }
    return true;
  }
}

/** The copied paths as they were when the run began, whatever the user has done to theirs since. */
function copies(pool: CheckoutPool): Promise<string> {
  const { work, repository, provisions } = pool.spec;
  return pool.folder(join(work, 'copies'), async (draft) => {
    if (!repository) return;
    for (const submodule of provisions.submodules) await exportSubmodule(repository.root, submodule, draft);
    // A submodule may hold hidden paths.
    for (const path of provisions.hidden) if (!path.startsWith('/')) await removePath(join(draft, path));
    // A copy of a link to a folder would let a checkout write to the folder.
    for (const path of provisions.copy)
      await copyPath(join(repository.root, path), join(draft, path), { follow: true });
  });
}
