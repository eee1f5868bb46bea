import { mkdtempSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { formatDiagnostic } from '../../src/core/error.js';
import { validatePipeline } from '../../src/engine/index.js';

/** The diagnostics as a user reads them, without the folder and without the main file's name. */
export async function validate(text: string | Buffer, children: Record<string, string> = {}) {
  const folder = mkdtempSync(join(String(process.env.FRESHMART_TEST_SCRATCH), 'spec-')) + sep;
  for (const [name, content] of Object.entries({ 'main.yml': text, ...children }))
    writeFileSync(folder + name, content);
  const diagnostics = await validatePipeline(`${folder}main.yml`, []);
  return diagnostics.map((diagnostic) =>
    formatDiagnostic(diagnostic)
      .replaceAll(folder, '')
      .replace(/^main\.yml: ?/, ''),
  );
}
