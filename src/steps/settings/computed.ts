import * as z from 'zod';
import { PipelineError } from '../../core/error.js';
import type { Scope } from '../../core/scope.js';
import { entriesOf, isList, isMap, mapOf, type Value } from '../../core/value.js';
import { check } from './problems.js';
import { compile, expression, holdsExpression } from './setting.js';

/** A group of settings, which one expression may give whole. `stated` is unset if it does. */
export interface Computed<T> {
  (scope: Scope): T;
  readonly stated?: T;
}

export function computed<T extends object>(group: z.ZodType<T>): z.ZodType<Computed<T>> {
  return z.union([expression, group]).transform((written): Computed<T> => {
    if (typeof written !== 'string') return Object.assign(() => written, { stated: written });
    const compute = compile(written);
    return (scope) => {
      const { value, problems } = check(group, asLiterals(compute(scope)));
      if (!problems) return value;
      const [{ path = [], message = '' } = {}] = problems;
      const part = path.length > 0 ? `, "${path.join('.')}"` : '';
      throw new PipelineError('expression', `In the value of "${written}"${part}: ${message}`);
    };
  });
}

/** What an expression gives is data, so text in it that reads like another expression is put in quotes. */
function asLiterals(value: Value): Value {
  if (isList(value)) return value.map(asLiterals);
  if (isMap(value)) return mapOf(entriesOf(value).map(([key, member]) => [key, asLiterals(member)]));
  return typeof value === 'string' && holdsExpression(value) ? `@'${value.replaceAll("'", "''")}'` : value;
}
