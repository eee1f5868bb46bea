import { crc32, deflateRawSync } from 'node:zlib';

const OFFICE = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
const MAIN = 'http://schemas.openxmlformats.org/spreadsheetml/2006/main';

/** `claimed` gives an entry another size in the directory than it has. */
export function zipOf(files: Record<string, string>, claimed: Record<string, number> = {}): Buffer {
  const [bodies, directory]: [Buffer[], Buffer[]] = [[], []];
  const fields = (...values: [number, number][]): Buffer =>
    Buffer.concat(values.map(([size, value]) => Buffer.from(Uint32Array.of(value).buffer, 0, size)));
  let offset = 0;
  for (const [path, text] of Object.entries(files)) {
    const [name, bytes] = [Buffer.from(path), Buffer.from(text)];
    const packed = deflateRawSync(bytes, { level: path in claimed ? 0 : 1 });
    const sizes = fields([4, crc32(bytes)], [4, packed.length], [4, claimed[path] ?? bytes.length], [4, name.length]);
    const common = Buffer.concat([fields([4, 20], [2, 8], [2, 0], [2, 33]), sizes]);
    const body = Buffer.concat([fields([4, 0x04034b50]), common, name, packed]);
    directory.push(fields([4, 0x02014b50], [2, 20]), common, Buffer.alloc(10), fields([4, offset]), name);
    bodies.push(body);
    offset += body.length;
  }
  const [listing, count] = [Buffer.concat(directory), bodies.length];
  const end = fields([4, 0x06054b50], [4, 0], [2, count], [2, count], [4, listing.length], [4, offset], [2, 0]);
  return Buffer.concat([...bodies, listing, end]);
}

export interface Book {
  /** The XML of each sheet's rows, by its name. */
  readonly sheets: Record<string, string>;
  readonly hidden?: readonly string[];
  /** What each `si` holds. */
  readonly strings?: readonly string[];
  /** The number formats of the styles from 1 on: a code, or the id of a built-in one. */
  readonly formats?: readonly (string | number)[];
  /** More XML for the workbook's own part. */
  readonly settings?: string;
}

export function partsOf({
  sheets,
  hidden = [],
  strings = [],
  formats = [],
  settings = '',
}: Book): Record<string, string> {
  const names = Object.keys(sheets);
  const links = (...targets: string[][]): string =>
    `<Relationships>${targets.map(([type, path], at) => `<Relationship Id="r${at}" Type="${OFFICE}/${type}" Target="${path}"/>`).join('')}</Relationships>`.replace(
      '>',
      ' xmlns="http://schemas.openxmlformats.org/package/2006/relationships">',
    );
  const tabs = names.map(
    (name, at) =>
      `<sheet name="${name}" sheetId="${at + 1}" state="${hidden.includes(name) ? 'hidden' : 'visible'}" r:id="r${at}"/>`,
  );
  const codes = formats.map((code, at) =>
    typeof code === 'string' ? `<numFmt numFmtId="${164 + at}" formatCode="${code}"/>` : '',
  );
  const styles = formats.map((code, at) => `<xf numFmtId="${typeof code === 'string' ? 164 + at : code}"/>`);
  const override = (path: string, type: string): string =>
    `<Override PartName="/xl/${path}.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`;
  return {
    '[Content_Types].xml': `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">${override('workbook', 'sheet.main')}${override('sharedStrings', 'sharedStrings')}</Types>`,
    '_rels/.rels': links(['officeDocument', 'xl/workbook.xml']),
    'xl/workbook.xml': `<workbook xmlns="${MAIN}" xmlns:r="${OFFICE}">${settings}<sheets>${tabs.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': links(
      ...names.map((_, at) => ['worksheet', `sheet${at}.xml`]),
      ['styles', 'styles.xml'],
      ['sharedStrings', '/xl/sharedStrings.xml'],
    ),
    'xl/styles.xml': `<styleSheet xmlns="${MAIN}"><numFmts>${codes.join('')}</numFmts><cellStyleXfs><xf numFmtId="0"/></cellStyleXfs><cellXfs><xf numFmtId="0"/>${styles.join('')}</cellXfs></styleSheet>`,
    'xl/sharedStrings.xml': `<sst xmlns="${MAIN}">${strings.map((text) => `<si>${text}</si>`).join('')}</sst>`,
    ...Object.fromEntries(
      Object.values(sheets).map((rows, at) => [
        `xl/sheet${at}.xml`,
        `<worksheet xmlns="${MAIN}"><dimension ref="A1"/><sheetData>${rows}</sheetData></worksheet>`,
      ]),
    ),
  };
}
