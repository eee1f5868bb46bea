import { isList, isMap, type Value } from '../core/value.js';
import { inspectTemplate, parseTemplate, type Reference } from '../expression/index.js';

/** Whether an expression in the document can read that property of `pipeline()`, by name or by taking the whole. */
export function readsFact(document: Value, fact: string): boolean {
  if (isList(document) || isMap(document)) return Object.values(document).some((part) => readsFact(part, fact));
  if (typeof document !== 'string' || !/pipeline/i.test(document)) return false;
  return referencesIn(document).some(
    ({ accessor, members: [first] }) =>
      accessor === 'pipeline' && (!first || first.name.toLowerCase() === fact.toLowerCase()),
  );
}

function referencesIn(text: string): Reference[] {
  try {
    return inspectTemplate(parseTemplate(text)).references;
  } catch {
    // In a checked pipeline, only literal text such as a query can fail to parse.
    return [];
  }
}
