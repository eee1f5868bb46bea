import { itemKey } from '../../core/json.js';
import { findKey, isMap, type Value, type ValueMap } from '../../core/value.js';
import { isDynamic, unwrapped } from '../fields.js';
import { refuse } from '../refusal.js';
import type { ImportedParameter, ImportedPipeline } from '../result.js';
import { holdsSecret } from '../secrets.js';

/** GitHub allows an expression 21,000 characters, and escapes need room. */
const LONGEST_VALUES = 10_000;

/** One pipeline that a trigger starts. */
export interface Job {
  readonly pipeline: ImportedPipeline;
  /** The trigger's values as text, by the parameter's own name. Never those of secret parameters. */
  readonly values: ReadonlyMap<string, string>;
}

export function readJob(pipeline: ImportedPipeline, given: ValueMap): Job {
  const values = new Map<string, string>();
  for (const parameter of pipeline.parameters.filter(({ secret }) => !secret)) {
    const key = findKey(given, parameter.name);
    const text = readValue(parameter, key === undefined ? null : (given[key] ?? null));
    if (text !== undefined) values.set(parameter.name, text);
  }
  if ([...values.values()].join('').length > LONGEST_VALUES)
    refuse('Its parameter values are too long for a workflow.');
  return { pipeline, values };
}

/** Undefined when the parameter's default applies. */
function readValue({ name, default: fallback }: ImportedParameter, given: Value): string | undefined {
  const value = unwrapped(given) ?? null;
  if (value === null) {
    return fallback === undefined ? refuse(`The parameter "${name}" has no default and is given no value.`) : undefined;
  }
  if (holdsExpression(value)) refuse(`The value of "${name}" is an expression, which a workflow cannot evaluate.`);
  const text = typeof value === 'string' ? value.replace(/^@@|@@(?=\{)/g, '@') : itemKey(value);
  if (holdsSecret(text) || (isMap(value) && /^(SecureString|AzureKeyVaultSecret)$/i.test(String(value.type)))) {
    refuse(`The value of "${name}" looks like a secret, and the parameter is not a SecureString.`);
  }
  if (text.trim() !== '') return text;
  return text === fallback ? undefined : refuse(`The value of "${name}" is blank, which a run takes for "not given".`);
}

function holdsExpression(value: Value): boolean {
  return typeof value === 'object' && value !== null ? Object.values(value).some(holdsExpression) : isDynamic(value);
}
