"""The statements of every message. The ORM takes five times as long to write one as the database takes to run it.

They send no signals and cascade to nothing. Whatever does not run that often uses the ORM as it comes.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from itertools import batched
from typing import Any, cast

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, Model, QuerySet, Value

ROWS_PER_STATEMENT = 500  # A statement can have only so many parameters.


def prepared[*Args, Row](select: Callable[[*Args], QuerySet[Any, Row]]) -> Callable[[*Args], list[Row]]:
    """Compile a queryset once. The function is given placeholders, so it can only pass its arguments to filters."""
    templates: list[tuple[Any, Any, str, Sequence[object]]] = []

    @wraps(select)
    def rows(*values: *Args) -> list[Row]:
        database = connections[DEFAULT_DB_ALIAS]
        if not templates:
            slots = [
                _Slot(index, Value(value).output_field)
                for index, value in enumerate(cast("tuple[object, ...]", values))
            ]
            queryset = select(*cast("tuple[*Args]", slots))
            compiler = queryset.query.get_compiler(connection=database, using=DEFAULT_DB_ALIAS)
            sql, parameters = compiler.as_sql()
            converters = compiler.get_converters([column[0] for column in compiler.select])
            compiler.get_converters = lambda columns: converters
            templates.append((queryset, compiler, sql, parameters))
        template, compiled, sql, parameters = templates[0]
        bound = [p.bound(values, database) if isinstance(p, _Slot) else p for p in parameters]
        # Copies, since threads share the template and each has its own connection.
        ready, query, compiler = _twin(template), _twin(template.query), _twin(compiled)
        compiler.connection, compiler.as_sql = database, lambda: (sql, bound)
        query.get_compiler, ready._query = lambda *args, **kwargs: compiler, query
        return list(ready)

    return rows


def insert(*rows: Model) -> None:
    """`bulk_create`, but in no transaction of its own. A row that comes alone is given its automatic id."""
    options, database = rows[0]._meta, connections[DEFAULT_DB_ALIAS]
    fields = [field for field in options.concrete_fields if field is not options.auto_field]
    for some in batched(rows, ROWS_PER_STATEMENT, strict=False):
        placeholders = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * len(some))
        sql = f"INSERT INTO {options.db_table} ({', '.join(_columns(fields))}) VALUES {placeholders}"
        values = [field.get_db_prep_save(getattr(row, field.attname), database) for row in some for field in fields]
        with database.cursor() as cursor:
            if options.auto_field and len(rows) == 1:
                cursor.execute(f"{sql} RETURNING {options.pk.column}", values)
                ((rows[0].pk,),) = cursor.fetchall()
            else:
                cursor.execute(sql, values)
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def update(model: type[Model], pk: object, **values: object) -> None:
    """`filter(pk=pk).update(**values)`."""
    fields = [_field(model, name) for name in values]
    assignments = ", ".join([f"{column} = %s" for column in _columns(fields)])
    sql = f"UPDATE {model._meta.db_table} SET {assignments} WHERE {model._meta.pk.column} = %s"
    _execute(sql, [*fields, model._meta.pk], [*values.values(), pk])


def delete(model: type[Model], **values: object) -> int:
    """`filter(**values).delete()`. Gives the number of rows."""
    fields = [_field(model, name) for name in values]
    conditions = " AND ".join([f"{column} = %s" for column in _columns(fields)])
    return _execute(f"DELETE FROM {model._meta.db_table} WHERE {conditions}", fields, values.values())


class _Slot(Expression):
    """Stands for an argument, in a queryset and then among its parameters."""

    def __init__(self, index: int, output_field: Field[Any, Any]) -> None:
        super().__init__(output_field)
        self.index = index

    def as_sql(self, compiler: object, connection: object) -> tuple[str, Any]:
        return "%s", (self,)

    def bound(self, values: Sequence[object], database: Any) -> object:
        return self.output_field.get_db_prep_value(values[self.index], database)


def _twin(original: Any) -> Any:
    """`copy` would run a queryset, as pickling it does."""
    twin = object.__new__(type(original))
    vars(twin).update(vars(original))
    return twin


def _execute(sql: str, fields: Iterable[Field[Any, Any]], values: Iterable[object]) -> int:
    database = connections[DEFAULT_DB_ALIAS]
    with database.cursor() as cursor:
        cursor.execute(sql, [f.get_db_prep_save(value, database) for f, value in zip(fields, values, strict=True)])
        return int(cursor.rowcount)


def _field(model: type[Model], name: str) -> Field[Any, Any]:
    return cast("Field[Any, Any]", model._meta.get_field(name))


def _columns(fields: Iterable[Field[Any, Any]]) -> list[str]:
    return [f'"{field.column}"' for field in fields]
