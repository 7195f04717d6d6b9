import { CODE, MARKS, PATH, withPlainVerbs } from './words.js';

const PATHS = new RegExp(PATH, 'g');
const ANY_MARK = new RegExp(`${PATH}|${CODE}`, 'g');
const TOKEN = /`([^`]+)`|(?<![^\s(])["“]([^"“”`\s]+)["”]|(?:\{[^{}\s]*\}|[^\s,;`()"“”|])+/g;
const EXTENSION =
  /[^\s./]\.([cm]?[jt]sx?|py[xi]?|ipynb|rs|go|mod|sum|cc?|cpp|cxx|cuh?|h|hpp|s|asm|java|kts?|scala|rb|php|cs|swift|zig|jl|r|lua|hs|ml|exs?|pl|sh|sql|sol|proto|vue|svelte|html?|s?css|md|rst|txt|tex|pdf|json[lc]?|ya?ml|toml|ini|cfg|conf|xml|gradle|cmake|mk|lock|[ct]sv|parquet|np[yz]|pt|bin|dat|db)$/i;

export const hasPath = (text: string): boolean => text.search(PATHS) >= 0;

/** Turns a plan's lines into marked text, and marks back into what they stand for. */
export class PlanText {
  private readonly marks = { path: new Map<string, string>(), code: new Map<string, string>() };
  private readonly meanings = new Map<string, string>();

  constructor(readonly exists: (path: string) => boolean) {}

  /** The line without its markup, and with marks for its paths and code. Bold type that opens it ends a label. */
  mark(line: string): string {
    const marked = line
      .replace(ANY_MARK, '')
      .replace(/[\u200b\u00ad]/g, '')
      .replaceAll('：', ': ')
      .replace(/\s+/g, ' ')
      .replace(/(?<!\S)\[([^[\]]+)\]\([^()]*\)/g, '$1')
      .replace(TOKEN, (token, code?: string, quoted?: string) =>
        (code ?? quoted) ? this.markCode((code ?? quoted ?? '').trim()) : this.markWord(token),
      )
      .replace(/^\[[ x]\] /i, '')
      .replace(/^\*\*([\p{L} -]{1,40})\*\* (?=\p{Co})/u, (all, words: string) =>
        /ly$|s$|n$/i.test(words) ? `${words}: ` : all,
      )
      .replace(/\*+|(?<![\p{L}\p{N}])_{1,2}|_{1,2}(?![\p{L}\p{N}])/gu, '')
      .replace(/^[^\p{L}\p{N}\p{Co}(|]+/u, '')
      .replaceAll('’', "'")
      .replace(/[‐‑]|(?<=\w)–(?=\w)/g, '-')
      .replace(/ (?:\p{Pd}{1,3}|<?[-=]>?|[←→#]|\/\/) |[—–]/gu, ' — ')
      .replace(/\p{Extended_Pictographic}\ufe0f?(?= \p{L})/gu, '')
      .replace(/ +/g, ' ')
      .trim();
    return withPlainVerbs(marked);
  }

  meaningOf(mark: string): string {
    return this.meanings.get(mark) ?? mark;
  }

  pathsIn(text: string): string[] {
    return (text.match(PATHS) ?? []).map((mark) => this.meaningOf(mark));
  }

  /** Marked text, for people. */
  quote(text: string): string {
    return text.replace(ANY_MARK, (mark) => `\`${this.meaningOf(mark)}\``);
  }

  private markCode(code: string): string {
    // `a.py:12` and `a.py::main` are parts of a file.
    const [, file = '', part = ''] = /^([^\s:#]+)((?::{1,2}|#)\w\S*)$/.exec(code) ?? [];
    if (EXTENSION.test(file)) return `${this.markOf(file, 'path')}'s ${this.markOf(part, 'code')}`;
    const path = code.replace(/<[\w -]+>/g, '*');
    const looksLikeOne =
      !/\s|\(\)|=/.test(path) && (/[/\\]|^\*\./.test(path) || EXTENSION.test(path) || /^\w+file$/.test(path));
    return isInRepository(path) && (looksLikeOne || this.exists(path))
      ? this.markOf(path, 'path')
      : this.markOf(code, 'code');
  }

  private markWord(token: string): string {
    if (token.length > 500) return token;
    // The stars of a glob stay, and those of bold type go.
    const [, before = '', word = '', after = ''] =
      /^(\*\*)([^*/][^*]*?)([.:]?\*\*[.:]?)$/.exec(token) ??
      /^()(.+?)((?:'s)?[.:!?]?|(?<=\w)\.?\*\*[.:]?)$/.exec(token) ??
      [];
    // A formatter writes `my\_file.py`, and Windows writes `pkg\_private.py`.
    const unescaped = word.replace(/\\(?=[_*])/g, '');
    const path = unescaped !== word && this.exists(unescaped) ? unescaped : word;
    const looksLikeOne =
      /\w\/$|^\.\/\w|\/\*|\*\/|^\*\./.test(path) ||
      EXTENSION.test(path) ||
      (/[/\\]|\.\w/.test(path) && this.exists(path));
    return looksLikeOne && isInRepository(path) && !/^\*\*\w/.test(path)
      ? before + this.markOf(path, 'path') + after
      : token;
  }

  private markOf(meaning: string, kind: keyof typeof MARKS): string {
    const [marks, [first, last]] = [this.marks[kind], MARKS[kind]];
    // Past some thousands of names, the rest read as prose, and a list of them is warned of.
    if (!marks.has(meaning) && first + marks.size > last) return 'files';
    const mark = marks.get(meaning) ?? String.fromCharCode(first + marks.size);
    marks.set(meaning, mark);
    this.meanings.set(mark, meaning);
    return mark;
  }
}

const isInRepository = (path: string) => path !== '' && !/^[!~$]|:\/\/|\.\.\.(\/|$)|…/.test(path);
