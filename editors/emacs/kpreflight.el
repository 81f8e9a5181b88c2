;;; kpreflight.el --- Check Kubernetes manifests with Eglot  -*- lexical-binding: t -*-

;; Add this to your init file. Eglot is part of Emacs 29 and later.
(with-eval-after-load 'eglot
  (add-to-list 'eglot-server-programs '((yaml-mode yaml-ts-mode) "kpreflight" "server")))

(add-hook 'yaml-mode-hook #'eglot-ensure)
(add-hook 'yaml-ts-mode-hook #'eglot-ensure)
