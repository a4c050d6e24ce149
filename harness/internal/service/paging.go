package service

import (
	"strconv"

	"github.com/oharness/oharness-operator/harness/api"
)

const (
	// defaultPage and maxPage are the sizes of a page of a list.
	defaultPage = 100
	maxPage     = 500
	// pageBytes ends a page early, so that a list of large items gives replies of an ordinary size.
	pageBytes = 2 << 20
)

func pageSize(limit int) (int, error) {
	switch {
	case limit == 0:
		return defaultPage, nil
	case limit < 0 || limit > maxPage:
		return 0, api.CodeInvalidRequest.Errorf("the limit must be from 1 to %d", maxPage)
	}
	return limit, nil
}

// parseCursor returns the number in the cursor of a page, or first if it is empty.
func parseCursor(cursor string, first int64) (int64, error) {
	if cursor == "" {
		return first, nil
	}
	number, err := strconv.ParseInt(cursor, 10, 64)
	if err != nil {
		return 0, api.CodeInvalidRequest.Errorf(`the cursor must be the "next" of an earlier page`)
	}
	return number, nil
}

// sizeOf returns about what a turn takes of pageBytes.
func sizeOf(turn api.Turn) int { return len(turn.Prompt) + len(turn.Text) + len(turn.Output) }
