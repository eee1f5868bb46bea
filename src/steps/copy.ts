import type * as z from 'zod';
import { PipelineError } from '../core/error.js';
import type { SharedTarget } from '../core/step.js';
import { isMap, type ValueMap } from '../core/value.js';
import { abandonFiles, emptyTally } from '../transfer/batch.js';
import { copyFiles } from '../transfer/copy.js';
import { type CopyPlan, IF_EXISTS, IF_MISSING } from '../transfer/copy-file.js';
import { type FileLocation, isFolder } from '../transfer/location.js';
import { sinkPathOf } from '../transfer/naming.js';
import type { ExportPlan } from '../transfer/table-export.js';
import type { LoadPlan } from '../transfer/table-load.js';
import type { TableLocation } from '../transfer/table-location.js';
import { overlapRefusals } from './copy-overlap.js';
import { routeRefusals } from './copy-route.js';
import { type Context, type Refusal, stepKind } from './kind.js';
import { type Dataset, location, resolveFiles, resolveTable } from './settings/location.js';
import { resolveRules, rowKeys } from './settings/rows.js';
import { holdsExpression, type Setting, setting } from './settings/setting.js';
import { shardFlag, shareOf } from './settings/shard.js';
import { choice, flag, keys } from './settings/types.js';
import { asWritten, isDatabase, rowsProblem, type Shape } from './settings/written-location.js';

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
  deleteSource: setting(flag)
    .optional()
    .describe(
      'Moves: deletes each source once its sink is known to hold it. Only for a plain copy, which keeps every byte. Follow a copy that merges, checks or converts rows with a `delete` step.',
    ),
  flatten: setting(flag).optional().describe('Drops folders and keeps base names.'),
  merge: setting(flag)
    .optional()
    .describe('Joins the sources into one file, in name order, with their columns aligned by name.'),
  ...rowKeys,
  rejects: location.optional().describe('A file or a folder for the bad rows. The good rows go on.'),
  shard: shardFlag,
});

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
  refusals,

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

function* refusals(settings: z.output<typeof schema>, datasets: ReadonlyMap<string, Dataset>): Generator<Refusal> {
  const [from, to] = [asWritten(settings.from, datasets), asWritten(settings.to, datasets)];
  if (!from || !to) return;
  const merge = writtenFlag(settings.merge);
  const deleteSource = writtenFlag(settings.deleteSource);
  const appends = settings.ifExists?.written === 'append';
  yield* routeRefusals({ from, to, merge, deleteSource, appends, readsRows: readsRows(settings) });
  yield* overlapRefusals(from, to, settings.rejects && asWritten(settings.rejects, datasets));

  const reshapes = merge || settings.columns || settings.addColumns || isDatabase(from) || isDatabase(to);
  const [unreadable, unwritable] = [rowsProblem(from), rowsProblem(to)];
  if (unreadable && (reshapes || readsRows(settings))) yield { key: 'from', message: unreadable };
  if (unwritable && reshapes) yield { key: 'to', message: unwritable };
}

function writtenFlag(flag: Setting<boolean> | undefined): boolean | undefined {
  return holdsExpression(flag?.written) ? undefined : flag?.written === true;
}

function shapeOf(place: FileLocation | TableLocation): Shape {
  if ('database' in place) return { is: 'table' in place.query ? 'table' : 'query', path: '' };
  return { is: isFolder(place) ? 'folder' : 'file', path: place.path };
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
  const merge = settings.merge?.(scope) ?? false;
  const [refusal] = routeRefusals({
    from: shapeOf(from),
    to: shapeOf(to),
    merge,
    deleteSource,
    appends: ifExists === 'append',
    readsRows: rules !== undefined,
  });
  if (refusal) throw new PipelineError('refused', refusal.message);

  // The route has ruled out two tables, and appending to a file.
  if ('database' in to) {
    if (ifExists === 'overwrite' && context.resources.shard)
      throw new PipelineError('refused', 'With "ifExists: overwrite", each shard would empty the table.');
    return { from: from as FileLocation, to, mode: ifExists, ifMissing, rules, rejects };
  }
  const sink = { to, ifExists: ifExists as CopyPlan['ifExists'], rules, rejects };
  if ('database' in from) return { from, ...sink };
  return { from, ...sink, ifMissing, deleteSource, flatten: settings.flatten?.(scope) ?? false, merge };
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
