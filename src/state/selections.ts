import { folderOf } from '../stores/paths.js';
import type { FileEntry } from '../stores/store.js';
import type { Try } from './tries.js';

/** What one copy's `from` stands for, whether or not the copy ran. */
export interface Selection {
  /** `name` is the file's path below the selection's folder. */
  matches(name: string, file: FileEntry): boolean;
  /** It belongs to a merge or a load. */
  readonly combines: boolean;
  /** The address of the sink, if such a step was meant to run. */
  readonly into?: string | undefined;
  readonly attempt?: Try | undefined;
}

/** The selections of a run's copies, by address. */
export class Selections {
  readonly #steps = new Set<object>();
  readonly #folders = new Set<string>();
  readonly #foldersAbove = new Set<string>();
  /** By the address of a named file or a listed folder, and then by what tells one selection from another. */
  readonly #byAddress = new Map<string, Map<string, Selection>>();

  hasAnyOf(step: object): boolean {
    return this.#steps.has(step);
  }

  /** Notes that the step reads from this folder. */
  addFolder(step: object, folder: string): void {
    this.#steps.add(step);
    if (this.#folders.has(folder)) return;
    this.#folders.add(folder);
    for (const above of foldersOf(folder)) this.#foldersAbove.add(above);
  }

  add(address: string, id: string, selection: Selection): void {
    this.#byAddress.set(address, (this.#byAddress.get(address) ?? new Map<string, Selection>()).set(id, selection));
  }

  /** Whether the folder is, contains or lies within one that a copy reads. */
  isNear(folder: string): boolean {
    return this.#foldersAbove.has(folder) || foldersOf(folder).some((above) => this.#folders.has(above));
  }

  matching(address: string, file: FileEntry): Selection[] {
    return [address, ...foldersOf(address)].flatMap((start) => {
      const name = address.slice(start.length);
      return [...(this.#byAddress.get(start)?.values() ?? [])].filter((selection) => selection.matches(name, file));
    });
  }
}

/** Every folder that the address lies in, itself included if it is one. */
function foldersOf(address: string): string[] {
  const folders: string[] = [];
  for (let folder = folderOf(address); folder !== ''; folder = folderOf(folder.slice(0, -1))) folders.push(folder);
  return folders;
}
