import { BINARY_HAS_NO_ROWS, rejectsProblem } from '../transfer/layout.js';
import type { Refusal } from './kind.js';
import type { Location } from './settings/location.js';
import { holdsExpression, type Setting } from './settings/setting.js';
import type { WrittenLocation } from './settings/written-location.js';

const SELECTING_KEYS = ['wildcard', 'caseSensitive', 'files', 'modifiedFrom', 'modifiedBefore'] as const;

interface Settings {
  readonly to: Location;
  readonly rejects?: Location | undefined;
  readonly force?: Setting<boolean> | undefined;
  readonly deleteSource?: Setting<boolean> | undefined;
}

/** The settings that a copy could only ignore. A dataset may be a source elsewhere, so its own keys do not count. */
export function* ignoredSettings(
  settings: Settings,
  from: WrittenLocation,
  to: WrittenLocation,
  rejects: WrittenLocation | undefined,
): Generator<Refusal> {
  for (const key of ['to', 'rejects'] as const) {
    const stray = SELECTING_KEYS.find((selecting) => settings[key]?.[selecting]);
    if (stray)
      yield { key, message: `"${stray}" selects sources, and does nothing under "${key}". Put it under "from".` };
  }
  if (settings.force && !settings.deleteSource)
    yield { key: 'force', message: '"force" is only for a move. To replace a sink, set "ifExists: overwrite".' };
  const format = literal(to.keys.format);
  if (format && format !== 'binary' && literal(from.keys.format) === 'binary')
    yield { key: 'to', message: `${BINARY_HAS_NO_ROWS} So it cannot become ${format}.` };
  if (!rejects) return;
  const { keys, path } = rejects;
  const message = rejectsProblem({
    path,
    format: literal(keys.format),
    compression: literal(keys.compression),
    options: keys,
  });
  if (message) yield { key: 'rejects', message };
}

function literal(value: Setting<unknown> | undefined): unknown {
  return holdsExpression(value?.written) ? undefined : value?.written;
}
