"""The register of imports. `register` ties entries to an import, `listing` lists imports, and `undoing` undoes one."""
