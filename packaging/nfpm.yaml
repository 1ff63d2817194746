name: corral
arch: ${ARCH}
version: ${VERSION}
version_schema: none
section: admin
maintainer: The corral project
license: Apache-2.0
description: Run local MCP servers in a sandbox
contents:
  - { src: "${ROOT}/bin/corral", dst: /usr/bin/corral, expand: true }
  - { src: "${ROOT}/share/man/man1/*", dst: /usr/share/man/man1/, expand: true }
  - { src: "${ROOT}/share/bash-completion/completions/corral", dst: /usr/share/bash-completion/completions/corral, expand: true }
  - { src: "${ROOT}/share/zsh/site-functions/_corral", dst: /usr/share/zsh/vendor-completions/_corral, expand: true, packager: deb }
  - { src: "${ROOT}/share/zsh/site-functions/_corral", dst: /usr/share/zsh/site-functions/_corral, expand: true, packager: rpm }
  - { src: "${ROOT}/share/fish/vendor_completions.d/corral.fish", dst: /usr/share/fish/vendor_completions.d/corral.fish, expand: true }
  - { src: "${ROOT}/share/corral", dst: /usr/share/corral, type: tree, expand: true }
  - { src: "${ROOT}/share/doc/corral", dst: /usr/share/doc/corral, type: tree, expand: true }
rpm:
  buildhost: localhost
overrides:
  deb:
    scripts:
      postinstall: packaging/postinst.sh
      postremove: packaging/postrm.sh
