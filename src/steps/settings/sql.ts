import { isList, isMap } from '../../core/value.js';
import { name, valueType } from '../../core/value-types.js';
import { setting } from './setting.js';

/** It would reach the database as it stands, and match nothing. */
const EXPRESSION =
  /^@\w+\(|@\{\s*(?:\w+\(\s*)*(?:item|items|pipeline|variables|activity|dataset|utcNow)\(|@(?:item|pipeline)\(\)/i;

export const sqlText = name.refine(
  (text) => !EXPRESSION.test(text),
  'is literal, and never holds an expression. Write :name in it, and give the value under "parameters".',
);

export const bindings = setting(
  valueType('a map or a list', { type: ['object', 'array'] }, (value) =>
    isMap(value) || isList(value) ? value : undefined,
  ),
);
