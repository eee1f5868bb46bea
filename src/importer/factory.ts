import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, parse } from 'node:path';
import { invalidInput, toPipelineError } from '../core/error.js';
import { parseJson } from '../core/json.js';
import { decodeText } from '../core/text.js';
import { isMap, type ValueMap } from '../core/value.js';
import { LARGEST_FILE_MIB } from '../spec/limits.js';

const FOLDERS = ['pipeline', 'dataset', 'linkedService', 'trigger', 'factory'] as const;

/** One JSON file of the export. */
export interface FactoryObject {
  readonly name: string;
  /** Counted from the factory's folder. */
  readonly file: string;
  readonly properties: ValueMap;
  /** Why it cannot be read, if it cannot. */
  readonly problem?: string;
}

/** Each kind of object by its name in lower case, in the order of the files' names. */
export type Factory = Readonly<Record<(typeof FOLDERS)[number], ReadonlyMap<string, FactoryObject>>>;

export function readFactory(root: string): Factory {
  const present = statSync(root, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(root) : [];
  const read = (kind: string): Map<string, FactoryObject> => {
    const folder = present.find((name) => name.toLowerCase() === kind.toLowerCase());
    const isFolder = folder !== undefined && statSync(join(root, folder), { throwIfNoEntry: false })?.isDirectory();
    const files = isFolder ? readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }) : [];
    const objects = new Map<string, FactoryObject>();
    for (const file of files.filter((name) => /\.json$/i.test(name)).sort()) {
      const object = readObject(root, `${folder}/${file.replaceAll('\\', '/')}`);
      const namesake = objects.get(object.name.toLowerCase());
      objects.set(
        object.name.toLowerCase(),
        namesake ? { ...object, problem: `${namesake.file} and ${object.file} have the same name.` } : object,
      );
    }
    return objects;
  };
  const factory = Object.fromEntries(FOLDERS.map((kind) => [kind, read(kind)])) as unknown as Factory;
  if (factory.pipeline.size > 0) return factory;
  throw invalidInput([
    {
      place: root,
      message:
        'It has no JSON files under pipeline/. Give the folder of a Git export that holds pipeline/ and dataset/.',
    },
  ]);
}

function readObject(root: string, file: string): FactoryObject {
  const fallback = parse(file).name;
  try {
    if (statSync(join(root, file)).size > LARGEST_FILE_MIB * 2 ** 20)
      throw new Error(`It is larger than ${LARGEST_FILE_MIB} MiB.`);
    const object = parseJson(decodeText(readFileSync(join(root, file))));
    if (!isMap(object)) throw new Error('It is not a JSON object.');
    const name = typeof object.name === 'string' && object.name.trim() ? object.name : fallback;
    return { name, file, properties: isMap(object.properties) ? object.properties : {} };
  } catch (error) {
    return {
      name: fallback,
      file,
      properties: {},
      problem: `${file} cannot be read. ${toPipelineError(error).message}`,
    };
  }
}
