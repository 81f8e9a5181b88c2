-- Neovim 0.11 or later. Copy this file to ~/.config/nvim/plugin/.
vim.lsp.config("kpreflight", {
  cmd = { "kpreflight", "server" },
  filetypes = { "yaml", "helm", "yaml.helm-values", "json" },
  root_markers = { "kpreflight.toml", ".git" },
  -- Off by default on Linux. Without it, a change on disk shows only after the next edit or save.
  capabilities = { workspace = { didChangeWatchedFiles = { dynamicRegistration = true } } },
})
vim.lsp.enable("kpreflight")
