-- Edits the open Ingress as a user would, and prints what Neovim showed.
local function codes()
  return vim.tbl_map(function(each)
    return each.code
  end, vim.diagnostic.get(0))
end

local function wait_for(...)
  local wanted = { ... }
  local came = vim.wait(60000, function()
    return vim.deep_equal(codes(), wanted)
  end, 20)
  assert(came, "shown: " .. vim.inspect(codes()))
end

local function main()
  local seen = {}
  wait_for("ref/missing-object")
  local diagnostic = vim.diagnostic.get(0)[1]
  local line = vim.fn.getline(diagnostic.lnum + 1)
  seen.underlined = line:sub(diagnostic.col + 1, diagnostic.end_col)

  vim.api.nvim_win_set_cursor(0, { diagnostic.lnum + 1, diagnostic.col })
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return vim.startswith(action.title, "Use ")
    end,
  })
  wait_for()
  seen.fixed = vim.trim(vim.fn.getline(diagnostic.lnum + 1))

  local service = table.concat(vim.fn.readfile("service.yaml"), "\n")
  vim.fn.writefile(vim.split((service:gsub("port: 80", "port: 81")), "\n"), "service.yaml")
  wait_for("ref/missing-port")

  vim.o.hidden = true
  vim.lsp.buf.definition()
  vim.wait(60000, function()
    return vim.fn.expand("%:t") ~= "ingress.yaml"
  end, 20)
  seen.definition = vim.fn.expand("%:t") .. ":" .. vim.fn.line(".")
  io.stdout:write(vim.json.encode(seen))
end

local ok, problem = pcall(main)
io.stderr:write(problem or "")
vim.cmd(ok and "qall!" or "cquit!")
