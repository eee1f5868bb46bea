import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { lexer, walkTokens } from 'marked';
import { parse, stringify } from 'yaml';
import { formatDiagnostic } from '../../src/core/error.js';
import { validatePipeline } from '../../src/engine/index.js';
import { newDirectory, PROJECT_ROOT, writeFiles } from '../support/files.js';

const markdownIn = (folder) =>
  readdirSync(join(PROJECT_ROOT, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name));

const blocks = [];
const links = [];
for (const page of [...markdownIn('.'), ...markdownIn('docs')]) {
  walkTokens(lexer(readFileSync(join(PROJECT_ROOT, page), 'utf8')), (token) => {
    if (token.type === 'code' && token.lang === 'yaml') blocks.push({ page, text: token.text });
    if (['link', 'image'].includes(token.type) && !/^\w+:|^#/.test(token.href)) links.push({ page, href: token.href });
  });
}

const isWorkflow = (text) =>
  /^\s*(- uses|on|jobs|permissions|with):/m.test(text) && !/^(parameters|datasets):/m.test(text);
const pipelines = blocks.filter(({ text }) => !isWorkflow(text));

/** A page may show only some steps, or only some declarations. */
function completed(text) {
  const value = parse(text);
  if (Array.isArray(value)) return stringify({ steps: value });
  return value.steps ? text : stringify({ ...value, steps: [{ wait: '1s' }] });
}

test('the docs hold pipelines', () => {
  expect(pipelines.length).toBeGreaterThan(4);
});

test.each(pipelines)('pipeline $# in $page is valid', async ({ text }) => {
  const folder = await newDirectory();
  await writeFiles(folder, { 'pipeline.yml': completed(text) });
  expect((await validatePipeline(join(folder, 'pipeline.yml'), [])).map(formatDiagnostic)).toEqual([]);
});

test('every relative link leads to a file', () => {
  const broken = links.filter(({ page, href }) => !existsSync(join(PROJECT_ROOT, dirname(page), href.split('#')[0])));
  expect(broken).toEqual([]);
});
