import { stringify } from 'yaml';
import { INTEGER_QTY } from '../rows.js';
import { type Block, dated, type Group, NAMES, type Operation, type Plan, type Selection, usesTables } from './plan.js';

/** The checkpoint that ends a retried block. The others bear the name of the operation that follows them. */
export const END_OF_TRY = 'end-of-try';

const PARAMETERS = { day: { type: 'string' }, wanted: { type: 'boolean' }, checkpoints: { type: 'string' } };
const RETRY = { retry: 2, retryInterval: '1ms' };

export interface PipelineFiles {
  readonly pipeline: string;
  readonly children: Record<string, string>;
}

export function render(plan: Plan): PipelineFiles {
  const children: Record<string, string> = {};
  const connections = usesTables(plan) ? { db: { env: 'DB' } } : undefined;
  const toYaml = (steps: object[]) =>
    stringify({ parameters: PARAMETERS, connections, steps }, { aliasDuplicateObjects: false });

  function blockSteps({ wrapper, groups }: Block, index: number): object[] {
    const steps = groups.flatMap(groupSteps);
    if (wrapper === 'none') return steps;
    if (wrapper === 'child pipeline') {
      const pipeline = `child${index}.yml`;
      children[pipeline] = toYaml(steps);
      const passed = Object.keys(PARAMETERS).map((name) => [name, `@pipeline().parameters.${name}`]);
      return [{ executePipeline: { pipeline, parameters: Object.fromEntries(passed) } }];
    }
    steps.push(checkpoint(END_OF_TRY));
    return wrapper === 'retried loop'
      ? [{ forEach: { items: [1], steps }, ...RETRY }]
      : [{ ifCondition: { condition: true, then: steps }, ...RETRY }];
  }

  return { pipeline: toYaml(plan.flatMap(blockSteps)), children };
}

function groupSteps({ operations, loop, always }: Group): object[] {
  const steps = operations.map((operation) => stepOf(operation, loop !== undefined));
  const before = { ...checkpoint(operations[0]?.name ?? ''), dependsOn: always ? 'always' : undefined };
  return loop ? [before, { forEach: { items: NAMES, sequential: loop === 'sequential', steps } }] : [before, ...steps];
}

function checkpoint(name: string): object {
  return { web: { url: `@{pipeline().parameters.checkpoints}/${name}` } };
}

function stepOf(operation: Operation, inLoop: boolean): object {
  return {
    name: operation.name,
    if: operation.conditional ? '@pipeline().parameters.wanted' : undefined,
    continueOnError: operation.continueOnError || undefined,
    ...(operation.retry && RETRY),
    ...kindOf(operation, inLoop),
  };
}

function kindOf(operation: Operation, inLoop: boolean): object {
  const { kind, to = '', ifExists, rejects } = operation;
  if (!operation.from) return { sql: { connection: 'db', statement: `delete from ${to}` } };
  const from = locationOf(operation.from, inLoop);
  const ifMissing = operation.skipsMissing ? 'skip' : undefined;
  if (kind === 'delete') return { delete: { from, ifMissing } };
  const path = pathOf(to);
  return {
    copy: {
      from,
      to: kind === 'load' ? { connection: 'db', table: to } : kind === 'convert' ? { path, format: 'jsonl' } : path,
      ifExists,
      ifMissing,
      deleteSource: kind === 'move' || undefined,
      merge: kind === 'merge' || undefined,
      flatten: operation.flatten || undefined,
      ...(rejects && { expect: INTEGER_QTY, rejects: pathOf(rejects) }),
    },
  };
}

function locationOf({ folder, pattern }: Selection, inLoop: boolean): string | object {
  const path = pathOf(folder);
  if (inLoop) return `${path}@{item()}`;
  return pattern === 'names' ? { path, files: NAMES } : { path, wildcard: pattern };
}

function pathOf(path: string): string {
  return dated(path, '@{pipeline().parameters.day}');
}
