package store

import (
	"context"
	"time"
)

// Question is a request for approval on which a durable turn waits.
type Question struct {
	// Number orders questions by when they were asked.
	Number    int64
	ID        string
	SessionID string
	Owner     string
	// Session and Seq locate the event that opened it.
	Session, Seq int64
	CreatedAt    time.Time
}

const selectQuestions = `SELECT questions.number, questions.id, sessions.id, owner, session, seq, questions.created_ms
	FROM questions JOIN sessions ON sessions.number = session WHERE `

func scanQuestion(scan scanFunc) (Question, error) {
	var q Question
	var created int64
	err := scan(&q.Number, &q.ID, &q.SessionID, &q.Owner, &q.Session, &q.Seq, &created)
	q.CreatedAt = time.UnixMilli(created)
	return q, err
}

// Question looks an open question up by its id.
func (s *Store) Question(ctx context.Context, id string) (question Question, found bool, err error) {
	questions, err := query(ctx, s, scanQuestion, selectQuestions+`questions.id = ?`, id)
	if len(questions) == 0 {
		return Question{}, false, err
	}
	return questions[0], true, err
}

// QuestionFilter selects open questions. What is empty selects all.
type QuestionFilter struct {
	SessionID, Owner string
}

// Questions returns at most limit open questions whose number is above after, oldest first.
func (s *Store) Questions(ctx context.Context, filter QuestionFilter, after int64, limit int) ([]Question, error) {
	const page = `?1 IN ('', owner) AND questions.number > ?2 ORDER BY questions.number LIMIT ?3`
	if filter.SessionID == "" {
		return query(ctx, s, scanQuestion, selectQuestions+page, filter.Owner, after, limit)
	}
	const ofSession = selectQuestions + `sessions.id = ?4 AND ` + page
	return query(ctx, s, scanQuestion, ofSession, filter.Owner, after, limit, filter.SessionID)
}

// Opening returns the record that opened a question.
func (s *Store) Opening(ctx context.Context, q Question) (Record, error) {
	opened, err := s.Record(ctx, q.Session, q.Seq)
	if err == nil && opened.Interaction == nil {
		err = s.classify(&damagedEvent{session: q.Session, seq: q.Seq, fault: "opens no question"})
	}
	return opened, err
}
