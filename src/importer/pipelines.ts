import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isKind } from '../core/error.js';
import { loadPipeline } from '../spec/load.js';
import type { Converted, Shared } from './conversion.js';
import type { Factory, FactoryObject } from './factory.js';
import { fileNameOf, Names } from './names.js';
import { convertPipeline } from './pipeline.js';
import { Refusal, refuse } from './refusal.js';
import { yamlText } from './yaml-text.js';

/** Interrupts a conversion until the pipeline that it calls has had its own. */
class ChildFirst extends Refusal {
  readonly child: FactoryObject;

  constructor(child: FactoryObject) {
    super('', '');
    this.child = child;
  }
}

/** Converts a factory's pipelines, each after those that it calls, and keeps only what `validate` accepts. */
export class Pipelines implements Shared {
  readonly factory: Factory;
  readonly results = new Map<FactoryObject, Converted | Refusal>();
  /** What to put in each repository secret. */
  readonly secrets = new Map<string, string>();
  readonly #files = new Names();
  readonly #secretNames = new Names();
  readonly #connections = new Names();
  readonly #underWay = new Set<FactoryObject>();

  constructor(factory: Factory) {
    this.factory = factory;
  }

  async convertAll(): Promise<void> {
    const stage = mkdtempSync(join(tmpdir(), 'freshmart-import-'));
    try {
      for (const object of this.factory.pipeline.values()) await this.#settle(object, stage);
    } finally {
      rmSync(stage, { recursive: true });
    }
  }

  secret(key: string, wanted: string, holds: string): string {
    const name = this.#secretNames.of(key, wanted);
    this.secrets.set(name, holds);
    return name;
  }

  connectionName(key: string, wanted: string): string {
    return this.#connections.of(key, wanted);
  }

  child(name: string): Converted {
    const object =
      this.factory.pipeline.get(name.toLowerCase()) ??
      refuse(`It calls "${name}", which is not in the export.`, 'Add it under pipeline/ and import again.');
    if (this.#underWay.has(object))
      refuse(`It calls "${name}", which leads back to itself.`, 'Use an until loop in place of the recursion.');
    const result = this.results.get(object);
    if (!result) throw new ChildFirst(object);
    return result instanceof Refusal
      ? refuse(`It calls "${name}", which was left out.`, `Deal with "${name}" first.`)
      : result;
  }

  async #settle(object: FactoryObject, stage: string): Promise<void> {
    const file = `${this.#files.of(object.file, fileNameOf(object.name))}.yml`;
    this.#underWay.add(object);
    for (let sequential = false; !this.results.has(object); ) {
      try {
        const converted = convertPipeline(object, file, this, sequential);
        const text = yamlText(converted.document);
        writeFileSync(join(stage, file), text);
        const faults = await faultsIn(join(stage, file), text);
        if (!sequential && faults.some(({ message }) => message.includes('sequential: true'))) sequential = true;
        else this.results.set(object, faults[0] ?? converted);
      } catch (error) {
        if (error instanceof ChildFirst) await this.#settle(error.child, stage);
        else if (error instanceof Refusal) this.results.set(object, error);
        else throw error;
      }
    }
    this.#underWay.delete(object);
  }
}

async function faultsIn(path: string, text: string): Promise<Refusal[]> {
  try {
    await loadPipeline(path, []);
    return [];
  } catch (error) {
    if (!isKind(error, 'invalid')) throw error;
    return (error.context.diagnostics ?? []).map(({ place, message }) => {
      const refusal = new Refusal(
        `It would not be a valid pipeline here. ${message}`,
        'Change that in Data Factory and import again.',
      );
      const above = text.split('\n', typeof place === 'string' ? 0 : place.line).join('\n');
      refusal.activity = [...above.matchAll(/^ *- name: "?(.*?)"?$/gm)].at(-1)?.[1];
      return refusal;
    });
  }
}
