/** Markup that is safe to put in a page. Everything else is text, and is escaped. */
export class Html {
  constructor(readonly markup: string) {}

  get bytes(): number {
    return Buffer.byteLength(this.markup);
  }
}

export type Content = Html | string | number | undefined | false | readonly Content[];

const LONGEST_COPIED = 4096;

/** Joining copies the pieces, and adding keeps each of them in memory. So short ones are joined, and long ones added. */
function joined(pieces: readonly string[]): string {
  const isLong = pieces.some(({ length }) => length > LONGEST_COPIED);
  return isLong ? pieces.reduce((text, piece) => text + piece) : pieces.join('');
}

function render(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (content === undefined || content === false) return '';
  if (typeof content === 'object') return joined(content.map(render));
  return plainText(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A direction mark in a name could turn the figures beside it around. */
function plainText(text: string): string {
  return text.replace(/\p{Bidi_Control}/gu, '');
}

export function html(strings: TemplateStringsArray, ...contents: Content[]): Html {
  return new Html(joined(strings.map((string, index) => render(contents[index - 1]) + string)));
}

export function section(id: string, title: string, about: Content, body?: Content): Html {
  return html`<section id="${id}"><h2>${title}</h2><p class="about">${about}</p>${body}</section>`;
}
