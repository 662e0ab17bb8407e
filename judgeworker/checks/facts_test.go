package checks

import "testing"

func TestFactsInAnyWording(t *testing.T) {
	var rows []verdictRow
	for _, r := range [][3]string{
		{"dates: [3 March]", "It comes on March 3rd.", "pass"},
		{"dates: [3 March]", "Due: 2031-03-03", "pass"},
		{"dates: [3 March]", "It comes on 13 March.", "fail dates"},
		{"dates: [3 March]", "We serve 3 markets.", "fail dates"},
		{"dates: [3 March]", "See summary 3.", "fail dates"},
		{"dates: [3 March]", "It comes on " + hole, "inconclusive dates"},
		{"dates: [2027-03-03]", "It comes on 3 Mar.", "pass"},
		{"dates: [2027-03-03]", "It comes on 3 March 2028.", "fail dates"},
		{"dates: [2027-03-03]", "It comes on 3 March " + hole, "inconclusive dates"},
		{"dates: [3 March]", "Es kommt am 3. März.", "fail dates"},
		{"dates: [3 March], language: German", "Es kommt am 3. März.", "pass"},
		{"dates: [3 March], language: other", "Se tulee 3.3.2027.", "pass"},
		{"dates: [3 April]", "Due: 2027-03-04", "fail dates"},
		{"dates: [3 April], language: German", "Fällig: 2027.03.04", "fail dates"},
		{"dates: [27 April]", "Due: 3/4/27", "fail dates"},
		{"dates: [27 April]", "Due: 4/27/2027", "pass"},
		{"dates: [5 March], language: German", "Vom 1.3.-5.3. ist zu.", "pass"},
		{"dates: [5 March]", "Closed 01/03-05/03.", "pass"},
		{"times: [9:30]", "Come at 9:30 PM.", "fail times"},
		{"times: [9:30]", "Come at 9:30p.m. sharp.", "fail times"},
		{"times: [9:30]", "Open from 9:30 AM to 9:30 PM.", "pass"},
		{"times: [9:30]", "Come at 9:30 please.", "pass"},
		{"times: [9:00]", "Come at 9pm.", "fail times"},
		{"times: [9:00]", "Come at 9:00 pm.", "fail times"},
		{"times: [9:00]", "Open from 9 to 5.", "pass"},
		{"times: [12:00]", "Come at 12 pm.", "pass"},
		{"times: [14:30]", "Come at 2:30 PM.", "pass"},
		{"times: [14:30]", "Come at 2:30 AM.", "fail times"},
		{"times: [14:30]", "Come at " + hole, "inconclusive times"},
		{"weekdays: [monday]", "We open on Mondays.", "pass"},
		{"weekdays: [Monday]", "We open on Sunday.", "fail weekdays"},
		{"weekdays: [Monday], language: French", "Venez lundi.", "pass"},
		{"counts: [3]", "Three are left.", "pass"},
		{"counts: [5]", "It takes 3-5 days.", "pass"},
		{"counts: [3]", "13 are left, at 3.50 each.", "fail counts"},
		{"stems: [approv]", "Approval was given.", "pass"},
		{"stems: [approv]", "It met with disapproval.", "fail stems"},
		{"stems: [одобр]", "Заявка одобрена.", "pass"},
		{"stems: [одобр]", "Заявка неодобрена.", "fail stems"},
		{"stems: ['a.c']", "It is abc.", "fail stems"},
		{"says_no: true", "That lamp is not in stock.", "pass"},
		{"says_no: true", "That lamp is in stock.", "fail says_no"},
		{"not_negated: [shipped]", "It has shipped. Do not worry.", "pass"},
		{"not_negated: [shipped]", "It hasn’t shipped yet.", "fail not_negated"},
		{"not_negated: [shipped]", "It has " + hole + " shipped.", "inconclusive not_negated"},
		{"not_negated: [in stock]", "It is not In Stock.", "fail not_negated"},
		{"not_negated: [75]", "You pay not more than 75.", "pass"},
		{"not_negated: [AB-1, 1075]", "The price is not $1,075.", "fail not_negated"},
		{"not_negated: [3 March], language: German", "Es kommt nicht im März.", "fail not_negated"},
	} {
		rows = append(rows, verdictRow{r[0], says(r[1]), r[2]})
	}
	runVerdictRows(t, append(rows,
		verdictRow{"dates: [3 March]", completes(think("3 March"), say("Soon.")), "fail dates"},
		verdictRow{"dates: [3 March 2027]", completes(think("3 March 2026?"), say("On 3 March.")), "pass"}))
}
