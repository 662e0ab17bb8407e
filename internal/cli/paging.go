package cli

import (
	"github.com/spf13/cobra"

	"suncly/internal/base/fault"
	"suncly/internal/service"
)

// pageFlags gives a list --limit and --cursor. A limit of 0 asks for all of it.
func pageFlags(c *cobra.Command, limit int) *service.Paging {
	paging := &service.Paging{}
	c.Flags().IntVar(&paging.Limit, "limit", limit, "the most to list; 0 for all")
	c.Flags().StringVar(&paging.Cursor, "cursor", "", "go on from the `next_cursor` of an earlier page")
	return paging
}

// readList reads one page, or every page from the cursor on, and says how to go on.
func readList[T any](
	a *app, paging service.Paging, read func(service.Paging) (service.List[T], error),
) (service.List[T], error) {
	if paging.Limit < 0 {
		return service.List[T]{}, fault.Invalid("limit", "is out of range: %d", paging.Limit).WithHint("give 0 or more")
	} else if paging.Limit == 0 {
		all, err := service.All(paging.Cursor, read)
		return service.List[T]{Items: all}, err
	}
	paging.Limit = min(paging.Limit, service.MaxLimit)
	list, err := read(paging)
	if list.NextCursor != "" {
		a.note("These are the first %d; --limit shows more, and --cursor %s the next.", len(list.Items), list.NextCursor)
	}
	return list, err
}

// printList prints what readList reads: with show, or for --json under the key.
func printList[T any](
	a *app, key string, paging service.Paging, show func([]T), read func(service.Paging) (service.List[T], error),
) error {
	list, err := readList(a, paging, read)
	if err != nil {
		return err
	}
	return a.print(pageOf(key, list), func() { show(list.Items) })
}

// page is a list as --json prints it: its items under their own key.
type page[T any] struct {
	Items      map[string][]T `json:",embed"`
	NextCursor string         `json:"next_cursor,omitzero"`
}

func pageOf[T any](key string, list service.List[T]) page[T] {
	return page[T]{named(key, list.Items), list.NextCursor}
}

// named makes a list the one member of an object.
func named[T any](key string, list []T) map[string][]T { return map[string][]T{key: list} }
