"""The full-text index of search entries. SQLite drops the triggers whenever a migration remakes their table."""

from django.apps.registry import Apps
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

TABLE = "conversations_searchentry"
CREATE = {
    "sqlite": [
        f"""CREATE VIRTUAL TABLE search_terms USING fts5(
            terms, content={TABLE}, content_rowid=id, tokenize=ascii, detail=none, columnsize=0)""",
        f"""CREATE TRIGGER search_terms_insert AFTER INSERT ON {TABLE} BEGIN
            INSERT INTO search_terms (rowid, terms) VALUES (new.id, new.terms); END""",
        f"""CREATE TRIGGER search_terms_delete AFTER DELETE ON {TABLE} BEGIN
            INSERT INTO search_terms (search_terms, rowid, terms) VALUES ('delete', old.id, old.terms); END""",
    ],
    "postgresql": [
        f"CREATE INDEX search_terms ON {TABLE} USING gin (array_to_tsvector(string_to_array(btrim(terms), ' ')))"
    ],
}
DROP = {
    "sqlite": ["DROP TRIGGER search_terms_insert", "DROP TRIGGER search_terms_delete", "DROP TABLE search_terms"],
    "postgresql": ["DROP INDEX search_terms"],
}


def create(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for statement in CREATE[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


def drop(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for statement in DROP[schema_editor.connection.vendor]:
        schema_editor.execute(statement)
