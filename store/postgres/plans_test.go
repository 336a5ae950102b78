package postgres

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// A plan outlives the size of the tables that it was made for.
func TestPlansForEmptyTablesSearchAnIndex(t *testing.T) {
	f := plainFixture(t)
	f.sql("VACUUM ANALYZE")
	l, err := open(f.repo.writers, link{}, func() *pgx.Batch { return begin("READ COMMITTED") })
	f.check(err)
	defer l.end()
	for i, statement := range append([]string{askByName, writeAlone, deleteObjects, setPins}, statements[lastByName+1:]...) {
		name := fmt.Sprint("planned", i)
		prepared, err := l.conn.Conn().Prepare(t.Context(), name, statement)
		f.check(err)
		rows, _ := l.conn.Query(t.Context(), "EXPLAIN EXECUTE "+name+"(NULL"+strings.Repeat(", NULL", len(prepared.ParamOIDs)-1)+")")
		lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
		f.check(err)
		plan := strings.Join(lines, "\n")
		if searches := strings.Count(plan, "Index Cond:"); searches == 0 || searches != strings.Count(plan, " using ") || strings.Contains(plan, "Seq Scan") {
			t.Errorf("%s\nreads a whole table:\n%s", statement, plan)
		}
	}
}
