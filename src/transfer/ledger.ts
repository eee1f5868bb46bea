import { baseNameOf, folderOf } from '../stores/paths.js';
import type { FileEntry, Store } from '../stores/store.js';
import { type FileLocation, isInTimeWindow } from './location.js';
import { namedFiles, selects } from './select.js';

/** What the run's copies selected and which versions they copied, so that a later delete can spare the rest. */
export class Ledger {
  readonly #listings = new Map<string, FileLocation[]>();
  readonly #named = new Map<string, FileLocation>();
  readonly #copied = new Map<string, string>();

  recordSelection(location: FileLocation): void {
    const named = namedFiles(location);
    for (const { path } of named ?? []) this.#named.set(keyOf(location.store, path), location);
    if (named) return;
    const folder = location.store.address(location.path);
    this.#listings.set(folder, [...(this.#listings.get(folder) ?? []), location]);
  }

  recordCopy(store: Store, file: FileEntry): void {
    this.#copied.set(keyOf(store, file.path), file.version);
  }

  /** Whether a copy was meant to take this file, and has not taken it as it is now. */
  awaitsCopy(store: Store, file: FileEntry): boolean {
    const key = keyOf(store, file.path);
    if (this.#copied.has(key)) return this.#copied.get(key) !== file.version;
    const named = this.#named.get(key);
    if (named && isInTimeWindow(named, file)) return true;
    for (let folder = folderOf(key); folder !== ''; folder = folderOf(folder.slice(0, -1))) {
      if (this.#listings.get(folder)?.some((location) => selects(location, key.slice(folder.length), file)))
        return true;
    }
    return false;
  }
}

/** Names a link itself, where its address would name its target. */
function keyOf(store: Store, path: string): string {
  return store.address(folderOf(path)) + baseNameOf(path);
}
