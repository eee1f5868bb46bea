import { PipelineError } from '../core/error.js';
import { baseNameOf, folderOf } from '../stores/paths.js';
import { collision, SinkClaims } from './claims.js';
import { type CopyPlan, ontoItself } from './copy-file.js';
import { renamed } from './layout.js';
import { checkFileName, isFolder } from './location.js';
import { isRecursive, type Selected } from './select.js';

type Route = Pick<CopyPlan, 'from' | 'to' | 'flatten' | 'deleteSource' | 'merge'>;

export const REJECTS_IS_SINK = '"rejects" is the sink itself. Give it a path of its own.';

export function sinkPathOf({ from, to, flatten }: Route, { name }: Selected): string {
  return isFolder(to) ? to.path + renamed(flatten ? baseNameOf(name) : name, from, to) : to.path;
}

/** Refuses every source and sink that could destroy a source, or each other. */
export class SinkGuard {
  readonly #route: Route;
  readonly #claims: SinkClaims | undefined;
  readonly #sourceFolder: string | undefined;
  readonly #listedSources: ReadonlySet<string>;
  readonly #contested = new Set<string>();

  constructor(route: Route, loopClaims: SinkClaims | undefined) {
    const { from, to } = route;
    this.#route = route;
    // Only a disk can take two spellings for one file, so elsewhere the names of one selection cannot collide.
    this.#claims = loopClaims ?? (to.store.remote && !route.merge ? undefined : new SinkClaims());
    this.#sourceFolder = isFolder(from) ? from.store.address(from.path) : undefined;
    this.#listedSources = new Set(from.files?.map((name) => this.#sourceFolder + name));
    if (this.#sourceFolder && this.#isBeingRead(to.store.address(to.path))) throw intoItsSource();
  }

  /** With the whole selection at hand, none of the rivals for a sink is written. */
  findRivals(files: readonly Selected[]): void {
    const seen = new Set<string>();
    for (const file of files) {
      const sink = sinkPathOf(this.#route, file);
      (seen.has(sink) ? this.#contested : seen).add(sink);
    }
  }

  /** `owner` names what the sink is made from, where that is more than this file. */
  check(file: Selected, sinkPath: string, owner?: string): void {
    const { from, to } = this.#route;
    checkFileName(from.store, file.path);
    checkFileName(to.store, sinkPath);
    if (this.#route.deleteSource) from.store.checkWritable?.(file.path, from.writtenFolder);
    if (sinkPath.includes('*') && !file.path.includes('*')) {
      throw new PipelineError(
        'refused',
        'A "*" in a sink path is not a pattern. Name a folder to keep the file names.',
      );
    }
    const source = from.store.address(file.path, file.entry);
    const sink = to.store.address(sinkPath);
    if (source === sink) throw ontoItself();
    if (this.#isBeingRead(sink)) throw intoItsSource();
    if (this.#contested.has(sinkPath)) throw collision();
    this.#claims?.claim(sink, owner ?? source);
  }

  #isBeingRead(address: string): boolean {
    const { from } = this.#route;
    if (this.#sourceFolder === undefined) return false;
    if (from.files) return address === this.#sourceFolder || this.#listedSources.has(address);
    return isBeingRead(address, this.#sourceFolder, isRecursive(from));
  }
}

export function isBeingRead(path: string, folder: string, recursive: boolean): boolean {
  return recursive ? path.startsWith(folder) : folderOf(path) === folder;
}

export function intoItsSource(): PipelineError {
  return new PipelineError('refused', 'The sink is inside the folder that is being read. Copy to a folder outside it.');
}
