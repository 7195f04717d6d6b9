import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const PROGRAMS = fileURLToPath(new URL('node_modules/.bin', import.meta.url));

/** The scripted server knows no model list, so the programs that need a name are given one. */
export const MODELS = {
  claude: 'opus',
  codex: 'scripted',
  gemini: 'gemini-2.5-pro',
  opencode: 'scripted/model',
};

/**
 * The whole environment of the pinned programs. It inherits nothing, so that no test can reach a real
 * login, a real model or another copy of a program.
 */
export function agentEnvironment(home, url) {
  write(join(home, '.claude.json'), '{}');
  write(join(home, '.codex/config.toml'), codexConfig(url));
  write(join(home, '.gemini/settings.json'), JSON.stringify(GEMINI_SETTINGS));
  write(join(home, '.config/opencode/opencode.json'), JSON.stringify(opencodeConfig(url)));
  return {
    HOME: home,
    PATH: [PROGRAMS, dirname(process.execPath), '/usr/bin', '/bin'].join(':'),

    ANTHROPIC_BASE_URL: url,
    // Only a subscription has usage limits, so claude gets a token and not an API key.
    CLAUDE_CODE_OAUTH_TOKEN: 'dummy',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_TELEMETRY: '1',
    DISABLE_ERROR_REPORTING: '1',

    SCRIPTED_API_KEY: 'dummy',

    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: 'dummy',

    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    // opencode installs its plugin library at every first start.
    npm_config_offline: 'true',
  };
}

const codexConfig = (url) => `
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
`;

const GEMINI_SETTINGS = {
  security: { auth: { selectedType: 'gemini-api-key' } },
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
};

const opencodeConfig = (url) => ({
  enabled_providers: ['scripted'],
  provider: {
    scripted: {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: `${url}/v1`, apiKey: 'dummy' },
      models: {
        // Over ACP it reports a cost only for a model whose context it knows.
        model: { cost: { input: 2, output: 10, cache_read: 1 }, limit: { context: 200_000, output: 8000 } },
        unpriced: {},
      },
    },
  },
});

function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}
