import { findKey, isMap, type Value, type ValueMap } from '../core/value.js';
import { DEFAULT_CONNECTION } from '../steps/settings/location.js';
import type { Path } from '../steps/settings/problems.js';
import { holdsExpression } from '../steps/settings/setting.js';
import { segmentProblem } from '../transfer/location.js';
import { declarationHint, hintAmong } from './expressions.js';
import { type Findings, isMisspelled, nameIn } from './findings.js';
import type { ConnectionUse, DeclaredConnection } from './pipeline.js';

/** Checks locations against the datasets and the connections, and notes which connections are in use. */
export class LocationChecker {
  readonly used = new Map<string, ConnectionUse>();
  readonly #findings: Findings;
  readonly #datasets: ValueMap;
  readonly #declared: ReadonlyMap<string, DeclaredConnection>;
  readonly #known: readonly string[];

  constructor(
    findings: Findings,
    datasets: ValueMap,
    declared: ReadonlyMap<string, DeclaredConnection>,
    given: readonly string[],
  ) {
    this.#findings = findings;
    this.#datasets = datasets;
    this.#declared = declared;
    this.#known = [...new Set([DEFAULT_CONNECTION, ...declared.keys(), ...given])];
  }

  checkDataset(dataset: ValueMap, path: Path): void {
    this.#checkOwnKeys(dataset, path);
    this.#checkConnection(dataset.connection, [...path, 'connection']);
  }

  checkLocation(written: Value | undefined, path: Path): void {
    if (!isMap(written)) {
      if (typeof written === 'string') this.#checkPath(written, path);
      this.useConnection(DEFAULT_CONNECTION, path);
      return;
    }
    this.#checkOwnKeys(written, path);
    const dataset = this.#datasetOf(written, path);
    if (!dataset) return;
    if (written.connection === undefined && dataset.connection !== undefined)
      this.#noteUse(nameIn(dataset.connection), path);
    else this.useConnection(written.connection ?? DEFAULT_CONNECTION, [...path, 'connection']);
    const isTypo = ['path', 'dataset'].some((key) => isMisspelled(key, written, ['dataset', 'with']));
    if ((written.path ?? dataset.path) === undefined && !isTypo)
      this.#findings.add(path, `"${path.at(-1)}" needs "path", or a "dataset" that has one.`);
  }

  useConnection(name: Value | undefined, path: Path): void {
    this.#checkConnection(name, path);
    this.#noteUse(nameIn(name), path);
  }

  #noteUse(name: string | undefined, path: Path): void {
    if (name !== undefined && !this.used.has(name))
      this.used.set(name, { declared: this.#declared.get(name), position: this.#findings.source.position(path) });
  }

  #checkConnection(name: Value | undefined, path: Path): void {
    if (typeof name !== 'string' || this.#known.includes(name)) return;
    this.#findings.add(path, unknownName('connection', name, this.#known));
  }

  #checkOwnKeys(location: ValueMap, path: Path): void {
    if (typeof location.path === 'string') this.#checkPath(location.path, [...path, 'path']);
    if (location.wildcard !== undefined && location.files !== undefined) {
      this.#findings.addAtKey([...path, 'files'], 'A location takes "wildcard" or "files", not both.');
    }
  }

  #checkPath(written: string, path: Path): void {
    if (/^@(?![@{])/.test(written)) return;
    // Blanked out at the same length, so that offsets hold.
    const literal = written.replace(/@\{(?:[^'}]+|'[^']*'?)*\}?/g, (expression) => 'x'.repeat(expression.length));
    const problem = segmentProblem(literal.replace(/\/$/, ''));
    if (literal.includes('*')) {
      const message = 'A "*" in a path is not a pattern. Write { path: folder/, wildcard: "*.csv" }.';
      this.#findings.add(path, message, literal.indexOf('*'));
    } else if (problem) {
      this.#findings.add(
        path,
        `The path ${problem}. Write it as container/folder/file, and put a root folder or an address in the connection.`,
      );
    }
  }

  /** Empty when the location names none, and unset when it names one that does not exist. */
  #datasetOf(location: ValueMap, path: Path): ValueMap | undefined {
    const { with: values = {} } = location;
    if (location.dataset === undefined) {
      if (location.with !== undefined)
        this.#findings.addAtKey([...path, 'with'], '"with" sets the parameters of a "dataset", and none is named.');
      return {};
    }
    const name = nameIn(location.dataset);
    if (name === undefined) return undefined;
    if (!Object.hasOwn(this.#datasets, name)) {
      return void this.#findings.add([...path, 'dataset'], unknownName('dataset', name, Object.keys(this.#datasets)));
    }
    const dataset = this.#datasets[name];
    if (!isMap(dataset)) return undefined;
    if (!isMap(values)) return dataset;
    const parameters = parametersOf(dataset);
    for (const unset of parameters.filter((parameter) => findKey(values, parameter) === undefined)) {
      if (isMisspelled(unset, values, parameters)) continue;
      this.#findings.add(
        [...path, 'dataset'],
        `The parameter "${unset}" of dataset "${name}" is not set. Add "with: { ${unset}: VALUE }".`,
      );
    }
    for (const key of Object.keys(values)) {
      if (parameters.some((parameter) => parameter.toLowerCase() === key.toLowerCase())) continue;
      this.#findings.addAtKey(
        [...path, 'with', key],
        `The dataset "${name}" has no parameter "${key}".${hintAmong(key, parameters)}`,
      );
    }
    return dataset;
  }
}

export function parametersOf({ parameters }: ValueMap): string[] {
  return Array.isArray(parameters) ? parameters.flatMap((parameter) => nameIn(parameter) ?? []) : [];
}

function unknownName(what: string, name: string, known: readonly string[]): string {
  return holdsExpression(name)
    ? `A ${what} is named outright, never by an expression.`
    : `Unknown ${what} "${name}".${declarationHint(name, known, `${what}s`)}`;
}
