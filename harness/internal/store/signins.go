package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

// maxSignIns is how many browsers of one person are signed in. A further one signs the oldest out.
const maxSignIns = 64

// SignIn is a browser that the issuer has vouched for.
type SignIn struct {
	// Digest stands for the browser's key, which is never stored.
	Digest []byte
	// State is that of the code flow. It is kept after a sign-out, so that it cannot be used again.
	State  string
	Name   string
	Groups []string
	Expiry time.Time
}

// AddSignIn stores a sign-in, unless one has had its state. It deletes those that have expired.
func (s *Store) AddSignIn(ctx context.Context, in SignIn) (isNew bool, err error) {
	groups, err := json.Marshal(in.Groups)
	if err != nil {
		return false, err
	}
	err = s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		added, err := tx.ExecContext(ctx, `INSERT INTO sign_ins (digest, state, name, group_names, expires_ms)
			VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
			in.Digest, in.State, in.Name, string(groups), in.Expiry.UnixMilli())
		if err != nil {
			return err
		}
		rows, _ := added.RowsAffected() // SQLite always knows.
		isNew = rows == 1
		_, err = tx.ExecContext(ctx, `DELETE FROM sign_ins WHERE expires_ms < ? OR number IN (
			SELECT number FROM sign_ins WHERE name = ? ORDER BY number DESC LIMIT -1 OFFSET ?)`,
			time.Now().UnixMilli(), in.Name, maxSignIns)
		return err
	})
	return isNew, err
}

// SignIn returns one that has neither expired nor been ended.
func (s *Store) SignIn(ctx context.Context, digest []byte) (in SignIn, found bool, err error) {
	var groups []byte
	var expiry int64
	err = s.reader.QueryRowContext(context.WithoutCancel(ctx),
		`SELECT name, group_names, expires_ms FROM sign_ins WHERE digest = ? AND expires_ms > ?`,
		digest, time.Now().UnixMilli()).Scan(&in.Name, &groups, &expiry)
	if errors.Is(err, sql.ErrNoRows) {
		return in, false, nil
	}
	if err == nil {
		err = json.Unmarshal(groups, &in.Groups)
	}
	in.Expiry = time.UnixMilli(expiry)
	return in, err == nil, s.classify(err)
}

// EndSignIn ends a sign-in, and returns whose it was. The name is empty if there was none.
func (s *Store) EndSignIn(ctx context.Context, digest []byte) (name string, err error) {
	err = s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		const end = `UPDATE sign_ins SET digest = NULL WHERE digest = ? RETURNING name`
		if err := tx.QueryRowContext(ctx, end, digest).Scan(&name); !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return name, nil
}
