import { isMap, type Value, type ValueMap } from '../core/value.js';
import { variableValue } from './activities/control.js';
import { convertActivities } from './activities/index.js';
import { Conversion, type Converted, type Shared, typeOf } from './conversion.js';
import type { FactoryObject } from './factory.js';
import { Fields } from './fields.js';
import { asData } from './print.js';
import { refuse } from './refusal.js';
import type { Settings } from './settings.js';

const BLANK_VALUES: Record<string, Value> = {
  string: '',
  integer: 0n,
  number: 0n,
  boolean: false,
  array: [],
  object: {},
};

export function convertPipeline(object: FactoryObject, file: string, shared: Shared, sequential: boolean): Converted {
  if (object.problem) refuse(object.problem, 'Mend that file and import again.');
  // Overlapping runs are the workflow's to prevent, with its own `concurrency`.
  const fields = new Fields(object.properties, '').ignore(
    'annotations',
    'folder',
    'lastPublishTime',
    'policy',
    'concurrency',
    'runDimensions',
  );
  const section = (key: string): ValueMap => {
    const value = fields.take(key);
    return isMap(value) ? value : {};
  };
  const conversion = new Conversion(shared, section('parameters'), sequential);
  const variables = Object.entries(section('variables')).map(([name, written]) => {
    const variable = new Fields(written, `variables.${name}`);
    const type = typeOf(variable.word('type'));
    conversion.variableTypes.set(name.toLowerCase(), type);
    return [
      name,
      variableValue(name, asData(variable.take('defaultValue') || (BLANK_VALUES[type] ?? '')), conversion),
    ] as const;
  });
  const activities = fields.list('activities');
  if (activities.length === 0) refuse('It has no activities.', 'Nothing needs to take its place.');
  const steps = convertActivities(activities, conversion);
  const description = fields.take('description') || undefined;
  fields.close();

  const { connections, childVariables, handedOver } = conversion;
  const parameters = conversion.parameters.filter(({ name }) => !handedOver.has(name));
  const document = {
    name: object.name,
    description,
    parameters: mapOf(
      parameters.map(({ name, type, secret, default: value }) => [
        name,
        { type, secret: secret || undefined, default: value === undefined ? undefined : asData(value) },
      ]),
    ),
    variables: mapOf(variables),
    connections: mapOf([...connections].map(([name, env]) => [name, { env }])),
    steps,
  };
  return {
    name: object.name,
    file,
    handedOver,
    parameters,
    variables: [...new Set([...connections.values(), ...childVariables])],
    document,
  };
}

function mapOf(entries: readonly (readonly [string, Settings[string]])[]): Settings | undefined {
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
