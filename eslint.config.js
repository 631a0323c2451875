import { dirname, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import typescript from 'typescript-eslint';

const root = dirname(fileURLToPath(import.meta.url));
const vaultClient = ['vault/client', 'vault/protocol'];
/** The parts of core/platform that reach no server. */
const processHelpers = [
  'duration',
  'errors',
  'inert-text',
  'logger',
  'loopback',
  'secrets',
  'settings',
  'signals',
].map((name) => `core/platform/${name}`);

/** Imports point one way: each folder, and all that it may import. The first that fits applies. */
const layers = {
  'core/domain': [],
  'core/platform': [],
  'core/sources': ['core/domain', 'core/platform'],
  'core/ledger': ['core/domain', 'core/platform'],
  'core/stripe': ['core/domain', 'core/platform', ...vaultClient],
  core: ['embedded', 'workflows', 'vault/schema', ...vaultClient],
  simulator: [],
  vault: ['core/platform'],
  embedded: ['core/platform', ...vaultClient],
  activities: ['core', ...vaultClient],
  workflows: ['core/domain', 'core/collection/collect-bill', 'core/collection/page', 'activities'],
  worker: ['core', 'activities', 'workflows', ...vaultClient],
  console: ['core/index', 'core/domain', ...processHelpers],
  scripts: [
    'console/paths',
    'console/server',
    'core/index',
    'core/domain',
    ...processHelpers,
    'embedded',
    'simulator',
    'vault',
    'worker',
  ],
};

const isWithin = (path, folder) => path.startsWith(`${folder}/`) || path === `${folder}.js`;

/** Judges where an import leads, which a pattern on its text cannot. */
const importsPointOneWay = {
  create(context) {
    const file = relative(root, context.filename);
    const folder = Object.keys(layers).find((name) => isWithin(file, name));
    function check({ source }) {
      if (!folder || !source?.value?.startsWith('.')) return;
      const target = relative(root, resolve(dirname(context.filename), source.value));
      if ([folder, ...layers[folder]].some((allowed) => isWithin(target, allowed))) return;
      const message = `${folder}/ may import only: ${layers[folder].join(', ') || 'itself'}.`;
      context.report({ node: source, message });
    }
    return {
      'ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration': check,
    };
  },
};

export default defineConfig(
  globalIgnores(['dist', '.build']),
  js.configs.recommended,
  {
    files: ['**/*.js'],
    languageOptions: { globals: { process: 'readonly', console: 'readonly', URL: 'readonly' } },
  },
  {
    files: ['**/*.{ts,tsx}'],
    ignores: ['test/**', 'bench/**', '*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  { files: ['test/**/*.ts', 'bench/**/*.ts', '*.ts'], extends: [typescript.configs.recommended] },
  {
    files: ['**/*.{ts,tsx}'],
    plugins: { layers: { rules: { 'one-way': importsPointOneWay } } },
    rules: { 'layers/one-way': 'error' },
  },
  {
    files: ['workflows/**/*.ts'],
    rules: {
      '@typescript-eslint/no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: '^node:|^\\.\\./activities/',
              allowTypeImports: true,
              message:
                'Workflow code is deterministic: it reaches the world through activity proxies.',
            },
          ],
        },
      ],
    },
  },
);
