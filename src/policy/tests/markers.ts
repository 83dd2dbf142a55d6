/** How each language declares a test and switches one off. Patterns see one line, without comments or strings. */
import type { Language } from './mask-source.ts';

export interface Dialect {
  readonly language: Language;
  readonly path: RegExp;
  readonly test: RegExp;
  readonly marker: RegExp;
  /** Markers that are ordinary code outside a test file. */
  readonly testFileMarker?: RegExp;
  /** Markers that live in a comment or a string, matched in test files on the line as written. */
  readonly writtenMarker?: RegExp;
}

const TAP_DIRECTIVE = /\bok\b[^#]{0,200}# ?(?:SKIP|TODO)\b/i;

export const DIALECTS: readonly Dialect[] = [
  {
    language: 'js',
    path: /\.[cm]?[jt]sx?$/,
    test: /(?:(?<![\w$.])(?:x?it|x?test|fit|specify)|\b(?:t|tap|Deno)\.test)(?:\.(?:only|skip|todo|concurrent|serial|failing|fails)){0,3}(?:\s?\(\s*(?:['"`]|$)|\.(?:each|for|skipIf|runIf)\b)/g,
    marker:
      /(?<![\w$.])(?:(?:it|test|describe|suite|specify)(?:\.\w+){0,2}(?:\.(?:skip|only|todo|skipIf|runIf|fails|failing|fixme)\b|\.fail\()|x(?:it|test|describe|context|specify)(?=\s?[.(])|f(?:it|describe)(?=\(\s*['"`]))/g,
    testFileMarker:
      /(?<![\w$.])(?:(?:t|this|ctx|context)\.(?:skip|todo|only)(?=\((?!\d))|(?:skip|pending)(?=\(\s*['"`)]))|(?=skip|only|todo)(?<=^\s{0,80}|[{,]\s{0,80})(?:skip|only|todo)\s?:(?!\s*(?:false|\d|undefined|null|boolean|number|string|\[|\{))|^\s*\.(?:skip|only|todo)(?=\(\s*['"`])/g,
    writtenMarker: /\b(?:it|test|describe|suite)\[['"`](?:skip|only|todo)['"`]\]/,
  },
  {
    language: 'python',
    path: /\.py$/,
    test: /^\s*(?:async )?def test\w*/g,
    marker:
      /\b(?:mark\.(?:skip|skipif|xfail)|pytest\.(?:skip|xfail|importorskip|exit)|unittest\.(?:skip(?:If|Unless)?|expectedFailure)|self\.skipTest|raise (?:\w+\.)?SkipTest)\b|\b__test__ ?= ?False/g,
    testFileMarker: /^\s*@(?:skip|skipIf|skipif|skipUnless|xfail|expectedFailure)\b|^\s*(?:skip|xfail)(?=\()/g,
  },
  {
    language: 'rust',
    path: /\.rs$/,
    test: /#\[(?:\w+::){0,3}(?:test|rstest|test_case|wasm_bindgen_test)\b/g,
    marker: /#\[\s*(?:ignore|should_panic)\b|#\[cfg_attr\([^\]]{0,200}\bignore\b|#!?\[cfg\((?:any\(\)|false|FALSE)\)/g,
  },
  {
    language: 'go',
    path: /_test\.go$/,
    test: /^func (?:\([^)]*\) )?(?:Test(?!Main\b)|Fuzz|Example)\w*/g,
    marker: /(?:\b(?:t|b|f|tb|tt|s|suite)|\.T\(\))\.Skip(?:f|Now)?(?=\((?!\d))/g,
    writtenMarker: /^\/\/ ?(?:go:build|\+build) .*/,
  },
  {
    language: 'c',
    path: /\.(?:c|cc|cpp|cxx)$/,
    test: /\b(?:TEST|TEST_F|TEST_P|TEST_CASE|START_TEST|RUN_TEST)(?=\s?\()|\b(?:void|int) test_\w+/g,
    marker: /\b(?:GTEST_SKIP|TEST_IGNORE(?:_MESSAGE)?)\b/g,
    testFileMarker: /\bDISABLED_\w+|\b(?:return |exit\()77\b|\bSKIP(?=\()/g,
    writtenMarker: TAP_DIRECTIVE,
  },
  {
    language: 'shell',
    path: /\.(?:sh|bash|bats|t|mk)$|(?:^|\/)(?:GNUm|[Mm])akefile(?:\.am)?$/,
    test: /^\s*@test\b|^(?:function )?test_?\w+ ?\(\)/g,
    marker: /^XFAIL_TESTS\b|^\.IGNORE\b/g,
    testFileMarker: /(?:^\s*|(?:&&|\|\||then) )skip\b(?!=)|\bexit 77\b/g,
    writtenMarker: TAP_DIRECTIVE,
  },
];
