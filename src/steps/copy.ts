import type * as z from 'zod';
import { PipelineError } from '../core/error.js';
import type { SharedTarget } from '../core/step.js';
import { isMap, type ValueMap } from '../core/value.js';
import { abandonFiles, emptyTally } from '../transfer/batch.js';
import { copyFiles } from '../transfer/copy.js';
import { type CopyPlan, IF_EXISTS, IF_MISSING, PLAIN_MOVES_ONLY } from '../transfer/copy-file.js';
import type { FileLocation } from '../transfer/location.js';
import { sinkPathOf } from '../transfer/naming.js';
import type { ExportPlan } from '../transfer/table-export.js';
import type { LoadPlan } from '../transfer/table-load.js';
import { type Context, stepKind } from './kind.js';
import { location, resolveFiles, resolveTable } from './settings/location.js';
import { resolveRules, rowKeys } from './settings/rows.js';
import { setting } from './settings/setting.js';
import { shardFlag, shareOf } from './settings/shard.js';
import { choice, flag, keys } from './settings/types.js';

const schema = keys({
  from: location.describe('A file, a folder, a wildcard or a list of files.'),
  to: location.describe('A file or a folder.'),
  ifExists: setting(choice([...IF_EXISTS, 'append']))
    .optional()
    .describe(
      '`update` (the default) writes unless the sink is provably the same. Also `overwrite`, `skip`, `fail`, and for a table `append`.',
    ),
  ifMissing: setting(choice(IF_MISSING))
    .optional()
    .describe('What a missing file or an empty match does. Default `fail`.'),
  deleteSource: setting(flag).optional().describe('Moves: deletes each source once its sink is known to hold it.'),
  flatten: setting(flag).optional().describe('Drops folders and keeps base names.'),
  merge: setting(flag)
    .optional()
    .describe('Joins the sources into one file, in name order, with their columns aligned by name.'),
  ...rowKeys,
  rejects: location.optional().describe('A file or a folder for the bad rows. The good rows go on.'),
  shard: shardFlag,
}).refine(
  (settings) => settings.deleteSource?.written !== true || !(readsRows(settings) || settings.merge?.written === true),
  {
    path: ['deleteSource'],
    message: `cannot be set here. ${PLAIN_MOVES_ONLY}`,
  },
);

const SHARED_TARGETS: readonly SharedTarget[] = [
  { key: 'merge', location: 'to', problem: 'With "merge", the shards would overwrite one file.' },
  { key: 'flatten', location: 'to', problem: 'With "flatten", two shards could write the same sink.' },
  { key: 'rejects', location: 'rejects', problem: 'The shards would overwrite one "rejects" file.' },
];

export const copy = stepKind({
  description: 'Copies files. Between Azure accounts the bytes never pass through the runner.',
  schema: () => schema,
  writes: true,
  output: [
    'filesRead',
    'filesWritten',
    'filesSkipped',
    'dataRead',
    'dataWritten',
    'rowsRead',
    'rowsCopied',
    'rowsSkipped',
    'copyDuration',
  ],
  locations: ['from', 'to', 'rejects'],
  tables: ['from', 'to'],
  sharedTargets: (written) =>
    SHARED_TARGETS.filter(({ key }) => written[key] && !(key === 'rejects' && splitsRejects(written))),

  async run(settings, context) {
    const started = performance.now();
    const tally = emptyTally();
    try {
      const plan = planOf(settings, context);
      const rest = [tally, context.resources.transfers, context] as const;
      if ('mode' in plan) await (await import('../transfer/table-load.js')).loadTable(plan, ...rest);
      else if ('flatten' in plan) await copyFiles(plan, ...rest);
      else await (await import('../transfer/table-export.js')).exportTable(plan, ...rest);
    } finally {
      context.output = {
        filesRead: BigInt(tally.written),
        filesWritten: BigInt(tally.written - tally.merged),
        filesSkipped: BigInt(tally.leftAlone),
        dataRead: BigInt(tally.bytesRead),
        dataWritten: BigInt(tally.bytesWritten),
        rowsRead: BigInt(tally.rowsCopied + tally.rowsSkipped),
        rowsCopied: BigInt(tally.rowsCopied),
        rowsSkipped: BigInt(tally.rowsSkipped),
        copyDuration: BigInt(Math.round((performance.now() - started) / 1000)),
      };
    }
  },

  abandon(settings, context, reason) {
    const plan = planOf(settings, context);
    if ('mode' in plan) abandonFiles({ from: plan.from, sinkOf: () => plan.to.label }, context, reason);
    else if ('flatten' in plan)
      abandonFiles({ from: plan.from, sinkOf: (file) => sinkPathOf(plan, file) }, context, reason);
  },
});

/** A folder has a rejects file for each sink, and the shards of a copy share no sink. */
function splitsRejects({ shard, rejects = null }: ValueMap): boolean {
  const path = isMap(rejects) ? rejects.path : rejects;
  return shard === true && typeof path === 'string' && path.endsWith('/');
}

function planOf(settings: z.output<typeof schema>, context: Context): CopyPlan | LoadPlan | ExportPlan {
  const { scope } = context;
  const from = resolveTable(settings.from, context) ?? selectionOf(settings, context);
  const to = resolveTable(settings.to, context) ?? resolveFiles(settings.to, context);
  const ifExists = settings.ifExists?.(scope) ?? 'update';
  const ifMissing = settings.ifMissing?.(scope) ?? 'fail';
  const deleteSource = settings.deleteSource?.(scope) ?? false;
  const rules = readsRows(settings) ? resolveRules(settings, scope) : undefined;
  const rejects = settings.rejects && resolveFiles(settings.rejects, context);
  if (deleteSource && ('database' in from || 'database' in to)) throw new PipelineError('refused', PLAIN_MOVES_ONLY);

  if ('database' in to) {
    if ('database' in from)
      throw new PipelineError(
        'refused',
        'A copy between two tables is not supported. Use a "sql" step, or copy through a file.',
      );
    if (ifExists === 'overwrite' && context.resources.shard)
      throw new PipelineError('refused', 'With "ifExists: overwrite", each shard would empty the table.');
    return { from, to, mode: ifExists, ifMissing, rules, rejects };
  }
  if (ifExists === 'append')
    throw new PipelineError('refused', '"ifExists: append" is only for a table. To join files, use "merge".');
  if ('database' in from) return { from, to, ifExists, rules, rejects };
  const [flatten = false, merge = false] = [settings.flatten?.(scope), settings.merge?.(scope)];
  return { from, to, ifExists, ifMissing, deleteSource, flatten, merge, rules, rejects };
}

function selectionOf(settings: z.output<typeof schema>, context: Context): FileLocation {
  const whole = resolveFiles(settings.from, context);
  const share = shareOf(settings, context);
  const from = share ? { ...whole, share } : whole;
  // Before anything else can fail, so that a later delete spares what this copy never reached.
  context.resources.transfers.ledger?.recordSelection(from);
  return from;
}

function readsRows({
  columns,
  addColumns,
  expect,
  rejects,
}: Partial<Record<keyof typeof rowKeys | 'rejects', unknown>>): boolean {
  return (columns ?? addColumns ?? expect ?? rejects) !== undefined;
}
