//! Verdicts as JUnit XML, for a CI system.

use super::Report;
use crate::study::Verdict;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

/// The start of the root element. A later run replaces only a file that contains it.
pub const MARK: &str = "<testsuites name=\"affix-sim\"";

/// One JUnit test case. Consecutive cases with the same `suite` form a test suite.
pub struct Case {
    pub suite: String,
    pub name: String,
    pub verdict: Verdict,
    pub message: String,
}

impl Case {
    fn to_junit(&self) -> TestCase {
        let mut status = match self.verdict {
            Verdict::Pass => TestCaseStatus::success(),
            Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
            // CI systems show a skipped case as a success, so an undecided case is an error.
            Verdict::Undecided | Verdict::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        };
        status.set_type(self.verdict.to_string()).set_message(&self.message).set_description(&self.message);
        let mut case = TestCase::new(&self.name, status);
        case.set_classname(&self.suite);
        case
    }
}

impl Report {
    pub fn to_junit(&self) -> std::io::Result<String> {
        let mut report = quick_junit::Report::new("affix-sim");
        for cases in self.cases.chunk_by(|left, right| left.suite == right.suite) {
            let mut suite = TestSuite::new(&cases[0].suite);
            suite.add_test_cases(cases.iter().map(Case::to_junit));
            report.add_test_suite(suite);
        }
        report.to_string().map_err(std::io::Error::other)
    }
}
